#include "faults/sandbox/view.h"

#include "base/files.h"
#include "base/resources.h"
#include "faults/sandbox/mounts.h"
#include "faults/sandbox/scratch.h"

#include <libgen.h>
#include <sys/stat.h>

/* Every sandbox has these of its own. */
static const char *const private_roots[] = {"/dev", "/proc", "/sys", SANDBOX_OWN_DIR, NULL};

static void mount_free(struct mount *mount)
{
    free(mount->source);
    free(mount->target);
    free(mount->store);
}

struct mount *view_add(struct view *view, enum mount_kind kind, const char *source,
                       const char *target)
{
    struct mount mount = {.kind = kind, .source = xstrdup(source), .target = xstrdup(target)};
    size_t at = 0;
    while (at < view->count && strcmp(view->mounts[at].target, target) != 0)
        at++;
    if (at == view->count)
        view->mounts = xrealloc(view->mounts, ++view->count, sizeof mount);
    else
        mount_free(&view->mounts[at]);
    view->mounts[at] = mount;
    return &view->mounts[at];
}

int overlay_store_make(const char *store, const char *source, struct error *err)
{
    AUTO_FREE char *upper = path_below(store, "upper"), *work = path_below(store, "work");
    if (directory_make(upper, err) < 0 || directory_make(work, err) < 0)
        return -1;
    /* The top of the overlay has this one's mode, and /tmp must stay open to any user. */
    struct stat status;
    if (stat(source, &status) == 0)
        chmod(upper, (status.st_mode & 07777) | S_IRWXU);
    copy_times(source, upper);
    return 0;
}

struct mount *view_add_overlay(struct view *view, const char *source, const char *target,
                               struct error *err)
{
    AUTO_FREE char *store = xformat("%s/" OVERLAYS_DIR "/%zu", view->store, view->names_given++);
    if (overlay_store_make(store, source, err) < 0)
        return NULL;
    struct mount *mount = view_add(view, MOUNT_OVERLAY, source, target);
    mount->store = take_pointer(&store);
    return mount;
}

/* Only root may look under the mount points below it, as an overlay does. */
bool view_can_overlay(const struct view *view, const char *directory)
{
    return view->route.overlays &&
           (view->route.as_root || !mounts_any_below(&view->host_mount_points, directory));
}

struct mount *view_find(const struct view *view, const char *path)
{
    struct mount *found = NULL;
    for (struct mount *mount = view->mounts; mount < view->mounts + view->count; mount++) {
        if (path_is_within(path, mount->target) &&
            (!found || path_is_within(mount->target, found->target)))
            found = mount;
    }
    return found;
}

bool view_shows_as_link(const struct view *view, const struct mount *mount)
{
    return view->route.backend == BACKEND_BWRAP && mount->kind == MOUNT_HOST &&
           strcmp(mount->source, mount->target) != 0;
}

char *view_new_path(struct view *view)
{
    return xformat("%s/%zu", view->store, view->names_given++);
}

/* Entry by entry, so that the root itself can take new mount points. */
static int add_host(struct view *view, struct error *err)
{
    AUTO_STRINGS struct strings names = {0};
    if (directory_list("/", &names, err) < 0)
        return -1;
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = xformat("/%s", names.items[i]);
        AUTO_FREE char *real = index_of(private_roots, path) < 0 ? realpath(path, NULL) : NULL;
        if (real)
            view_add(view, MOUNT_HOST, real, path);
    }
    if (!(view->working_directory = getcwd(NULL, 0)))
        return error_errno(err, ERROR_INPUT, "cannot find the working directory");
    return 0;
}

/* SRC, or SRC:DST. */
static void add_users_mount(struct view *view, const char *spec)
{
    const char *given;
    AUTO_FREE char *source = mount_split(spec, &given);
    AUTO_FREE char *real = realpath(source, NULL);
    AUTO_FREE char *target = xstrdup(given ? given : real ? real : source);
    for (size_t end = strlen(target); end > 1 && target[end - 1] == '/';)
        target[--end] = '\0';
    view_add(view, MOUNT_READ_ONLY, real ? real : source, target);
}

/* Where the host's files do not show it, it is mounted at each path by which it was given. */
static void add_hidden_data(struct view *view, const struct launch *launch, const char *real)
{
    if (launch->settings->image || path_is_within(real, "/dev"))
        view_add(view, MOUNT_READ_ONLY, real, real);
    if (launch->settings->image && launch->data[0] == '/' && !ends_with(launch->data, "/"))
        view_add(view, MOUNT_READ_ONLY, real, launch->data);
}

/* Last, so that no other mount takes the place of one. A control's writes do not last. */
static int add_writable(struct view *view, const struct launch *launch, struct error *err)
{
    for (size_t i = 0; i < launch->settings->writable.count; i++) {
        AUTO_FREE char *real = realpath(launch->settings->writable.items[i], NULL);
        if (real && launch_keeps_writes(launch))
            view_add(view, MOUNT_WRITABLE, real, real);
        else if (real && scratch_add(view, real, SCRATCH_OWN, err) < 0)
            return -1;
    }
    return 0;
}

/* A write in an overlay first copies each directory above it, which fails for another's. */
static bool can_copy_up(const char *path, const char *top)
{
    AUTO_FREE char *copy = xstrdup(path);
    struct stat status;
    for (char *at = copy; geteuid() != 0 && strlen(at) > strlen(top); at = dirname(at)) {
        if (stat(at, &status) < 0 || status.st_uid != geteuid() || status.st_gid != getegid())
            return false;
    }
    return true;
}

/* `asked_for` are the targets of the user's own mounts, which stay as they were asked for. */
static int add_scratch(struct view *view, const struct strings *asked_for, const char *path,
                       enum scratch_use use, struct error *err)
{
    AUTO_FREE char *real = path && *path ? realpath(path, NULL) : NULL;
    const struct mount *mount = real ? view_find(view, real) : NULL;
    if (!mount || !is_directory(real) || access(real, R_OK | X_OK) < 0 ||
        strings_contain(asked_for, mount->target) ||
        (mount->kind == MOUNT_OVERLAY && can_copy_up(real, mount->target)) || mount->is_copy)
        return 0;
    return scratch_add(view, real, use, err);
}

static int add_own_scratch(struct view *view, const struct strings *asked_for, const char *data,
                           struct error *err)
{
    if (add_scratch(view, asked_for, view->working_directory, SCRATCH_OWN, err) < 0)
        return -1;
    return add_scratch(view, asked_for, data, SCRATCH_DATA, err);
}

static int add_all_scratch(struct view *view, const char *data, struct error *err)
{
    AUTO_STRINGS struct strings asked_for = {0};
    for (size_t i = 0; i < view->count; i++) {
        if (view->mounts[i].kind != MOUNT_HOST)
            strings_add(&asked_for, view->mounts[i].target);
    }
    /* One overlay of a home serves all in it. Copies are made for these first, at a higher cost. */
    if (!view_can_overlay(view, view->working_directory) &&
        add_own_scratch(view, &asked_for, data, err) < 0)
        return -1;
    AUTO_FREE char *cache = xformat("%s/.cache", getenv("HOME") ? getenv("HOME") : "");
    const char *shared[] = {"/tmp",         "/var/tmp", getenv("TMPDIR"),
                            getenv("HOME"), cache,      getenv("XDG_CACHE_HOME")};
    for (size_t i = 0; i < ARRAY_LENGTH(shared); i++) {
        if (add_scratch(view, &asked_for, shared[i], SCRATCH_SHARED, err) < 0)
            return -1;
    }
    if (add_own_scratch(view, &asked_for, data, err) < 0)
        return -1;
    /* A mount point that the host lacks has to be made, in the nearest directory that it has. */
    for (size_t i = 0; i < asked_for.count; i++) {
        AUTO_FREE char *copy = xstrdup(asked_for.items[i]);
        char *nearest = copy;
        while (access(nearest, F_OK) < 0)
            nearest = dirname(nearest);
        if (add_scratch(view, &asked_for, nearest, SCRATCH_SHARED, err) < 0)
            return -1;
    }
    return 0;
}

int view_build(struct view *view, const struct launch *launch, const char *files, struct error *err)
{
    const struct sandbox_settings *settings = launch->settings;
    AUTO_FREE char *agent = resource_path("libexec/loaderlab/agent", err);
    AUTO_FREE char *data = launch->data ? realpath(launch->data, NULL) : NULL;
    if (launch->data && !data)
        return error_errno(err, ERROR_INPUT, "--data %s", launch->data);
    if (!agent || (!settings->image && add_host(view, err) < 0))
        return -1;
    mounts_list(&view->host_mount_points);
    for (size_t i = 0; settings->image && i < launch->shown.count; i++)
        view_add(view, MOUNT_READ_ONLY, launch->shown.items[i], launch->shown.items[i]);
    for (size_t i = 0; i < settings->mounts.count; i++)
        add_users_mount(view, settings->mounts.items[i]);
    if (data)
        add_hidden_data(view, launch, data);
    if (add_writable(view, launch, err) < 0 ||
        (!settings->image && add_all_scratch(view, data, err) < 0))
        return -1;
    view_add(view, MOUNT_READ_ONLY, agent, SANDBOX_AGENT);
    view_add(view, MOUNT_WRITABLE, files, SANDBOX_TRIAL_DIR);
    return 0;
}

bool view_is_stale(const struct view *view)
{
    for (size_t i = 0; i < view->count; i++) {
        if (access(view->mounts[i].source, F_OK) < 0 && errno == ENOENT)
            return true;
    }
    return false;
}

static int compare_targets(const void *left, const void *right)
{
    return strcmp(((const struct mount *)left)->target, ((const struct mount *)right)->target);
}

void view_sort(struct view *view)
{
    qsort(view->mounts, view->count, sizeof *view->mounts, compare_targets);
}

void view_free(struct view *view)
{
    for (size_t i = 0; i < view->count; i++)
        mount_free(&view->mounts[i]);
    free(view->mounts);
    free(view->working_directory);
    strings_free(&view->host_mount_points);
}
