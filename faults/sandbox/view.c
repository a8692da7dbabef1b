#include "faults/sandbox/view.h"

#include "base/files.h"
#include "base/resources.h"
#include "faults/sandbox/mounts.h"
#include "faults/sandbox/shadow.h"

#include <libgen.h>
#include <sys/stat.h>

/* Every sandbox has these of its own. */
static const char *const private_roots[] = {"/dev", "/proc", "/sys", SANDBOX_OWN_DIR, NULL};

struct builder {
    struct view *view;
    const struct launch *launch;
    const char *directory;
    bool overlays;
    bool needs_host_alias; /* some link leads to SANDBOX_HOST_DIR */
};

/* It takes the place of an earlier one with the same target. */
static struct mount *add_mount(struct view *view, enum mount_kind kind, const char *source,
                               const char *target)
{
    struct mount mount = {kind, xstrdup(source), xstrdup(target), NULL};
    size_t at = 0;
    while (at < view->count && strcmp(view->mounts[at].target, target) != 0)
        at++;
    if (at == view->count) {
        view->mounts = xrealloc(view->mounts, ++view->count, sizeof mount);
    } else {
        free(view->mounts[at].source);
        free(view->mounts[at].target);
        free(view->mounts[at].layer);
    }
    view->mounts[at] = mount;
    return &view->mounts[at];
}

/* Entry by entry, so that the root itself can take new mount points. */
static int add_host(struct view *view, const char *prefix, struct error *err)
{
    AUTO_STRINGS struct strings names = {0};
    if (directory_list("/", &names, err) < 0)
        return -1;
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *source = xformat("/%s", names.items[i]);
        AUTO_FREE char *target = xformat("%s%s", prefix, source);
        if (index_of(private_roots, source) < 0 && access(source, F_OK) == 0)
            add_mount(view, MOUNT_HOST, source, target);
    }
    return 0;
}

/* SRC, or SRC:DST, as a real path and the place where it is shown. */
static char *resolve_mount(const char *spec, char **target)
{
    const char *given;
    AUTO_FREE char *source = mount_split(spec, &given);
    char *real = realpath(source, NULL);
    *target = xstrdup(given ? given : real ? real : source);
    for (size_t end = strlen(*target); end > 1 && (*target)[end - 1] == '/';)
        (*target)[--end] = '\0';
    return real ? real : take_pointer(&source);
}

static void add_users_mounts(const struct builder *builder)
{
    const struct launch *launch = builder->launch;
    const struct sandbox_settings *settings = launch->settings;
    for (size_t i = 0; settings->image && i < launch->shown.count; i++)
        add_mount(builder->view, MOUNT_READ_ONLY, launch->shown.items[i], launch->shown.items[i]);
    for (size_t i = 0; i < settings->mounts.count; i++) {
        AUTO_FREE char *target = NULL;
        AUTO_FREE char *source = resolve_mount(settings->mounts.items[i], &target);
        add_mount(builder->view, MOUNT_READ_ONLY, source, target);
    }
    for (size_t i = 0; i < settings->writable.count; i++) {
        AUTO_FREE char *real = realpath(settings->writable.items[i], NULL);
        if (real)
            add_mount(builder->view, launch->plan->numbers.armed ? MOUNT_WRITABLE : MOUNT_OVERLAY,
                      real, real);
    }
}

/* Every path at which the subject can find the data. */
static void list_places_of_data(const struct launch *launch, const char *real,
                                struct strings *places)
{
    strings_add(places, real);
    if (launch->settings->image && launch->data[0] == '/' && !ends_with(launch->data, "/") &&
        strcmp(launch->data, real) != 0)
        strings_add(places, launch->data);
    for (size_t i = 0; i < launch->settings->mounts.count; i++) {
        AUTO_FREE char *target = NULL;
        AUTO_FREE char *source = resolve_mount(launch->settings->mounts.items[i], &target);
        size_t skipped = strcmp(source, "/") == 0 ? 0 : strlen(source);
        if (path_is_within(real, source))
            strings_adopt(places, xformat("%s%s", target, real + skipped));
    }
}

/* In an overlay a truncated file is a new one, and mappings of the old one would never notice. */
static bool truncates(const struct faults *faults)
{
    return faults_actions(faults) & ACTION_BIT(ACTION_TRUNCATE);
}

/* In an overlay files keep their owners, so only ours can be changed. */
static bool is_ours(const char *path)
{
    struct stat status;
    return geteuid() == 0 ||
           (stat(path, &status) == 0 && status.st_uid == geteuid() && status.st_gid == getegid());
}

static bool layer_will_do(const struct faults *faults, const char *data)
{
    bool unlinks = faults_actions(faults) & ACTION_BIT(ACTION_UNLINK);
    return is_directory(data) && !truncates(faults) &&
           (!unlinks || (is_ours(data) && access(data, W_OK) == 0));
}

static bool changes_data(const struct launch *launch)
{
    return launch->plan->numbers.armed &&
           (launch->damage->count > 0 || truncates(launch->faults) ||
            faults_actions(launch->faults) & ACTION_BIT(ACTION_UNLINK));
}

/* Through such a mount the subject would read sound files, and seem to withstand the damage. */
static int refuse_mounts_of_parts(const struct strings *mounts, const char *data, struct error *err)
{
    for (size_t i = 0; i < mounts->count; i++) {
        AUTO_FREE char *target = NULL;
        AUTO_FREE char *source = resolve_mount(mounts->items[i], &target);
        if (path_is_within(source, data) && strcmp(source, data) != 0)
            return error_set(err, ERROR_INPUT,
                             "--mount %s would show a part of --data unharmed: mount all of the "
                             "data, or give that part as --data",
                             mounts->items[i]);
    }
    return 0;
}

static int add_data(struct builder *builder, struct damage_list *damage, struct error *err)
{
    const struct launch *launch = builder->launch;
    AUTO_FREE char *real = realpath(launch->data, NULL);
    if (!real)
        return error_errno(err, ERROR_INPUT, "--data %s", launch->data);
    AUTO_STRINGS struct strings places = {0};
    list_places_of_data(launch, real, &places);
    if (!changes_data(launch)) {
        bool hidden = launch->settings->image || path_is_within(real, "/dev");
        for (size_t i = 0; hidden && i < places.count; i++)
            add_mount(builder->view, MOUNT_READ_ONLY, real, places.items[i]);
        return 0;
    }
    if (refuse_mounts_of_parts(&launch->settings->mounts, real, err) < 0)
        return -1;
    bool layered = builder->overlays && layer_will_do(launch->faults, real) &&
                   !mounts_any_below(&builder->view->host_mount_points, real);
    AUTO_FREE char *copy = xformat("%s/data", builder->directory);
    struct damage_request request = {real,
                                     copy,
                                     launch->damage,
                                     (uint64_t)launch->plan->numbers.seed,
                                     layered ? DAMAGE_FORM_LAYER : DAMAGE_FORM_COPY,
                                     SANDBOX_HOST_DIR};
    if (damage_apply(&request, damage, err) < 0)
        return -1;
    if (access(copy, F_OK) < 0)
        return error_set(err, ERROR_INPUT,
                         "--data %s: one file cannot be deleted alone; give its directory, and "
                         "name it with path=",
                         launch->data);
    for (size_t i = 0; i < places.count; i++) {
        if (layered)
            add_mount(builder->view, MOUNT_OVERLAY, real, places.items[i])->layer = xstrdup(copy);
        else
            add_mount(builder->view, MOUNT_WRITABLE, copy, places.items[i]);
    }
    builder->needs_host_alias = true;
    if (launch->settings->image) {
        AUTO_FREE char *alias = xformat(SANDBOX_HOST_DIR "%s", real);
        add_mount(builder->view, MOUNT_READ_ONLY, real, alias);
    }
    strings_extend(&launch->plan->own_data, &places);
    return 0;
}

static bool can_overlay(const struct builder *builder, const char *directory)
{
    return builder->overlays && !mounts_any_below(&builder->view->host_mount_points, directory);
}

/* A write in an overlay first copies each directory above it, which fails for another's. */
static bool can_copy_up(const char *path, const char *top)
{
    AUTO_FREE char *copy = xstrdup(path);
    for (char *at = copy; path_is_within(at, top) && strlen(at) > strlen(top); at = dirname(at)) {
        if (!is_ours(at))
            return false;
    }
    return true;
}

/* Lets the subject write in a directory of the host, to no lasting effect. */
static void add_scratch(const struct builder *builder, const char *path, size_t asked_for)
{
    struct view *view = builder->view;
    AUTO_FREE char *real = path && *path ? realpath(path, NULL) : NULL;
    if (!real || strcmp(real, "/") == 0 || !is_directory(real) || access(real, R_OK | X_OK) < 0)
        return;
    for (const char *const *root = private_roots; *root; root++) {
        if (path_is_within(real, *root))
            return;
    }
    for (size_t i = 0; i < view->count; i++) {
        const struct mount *mount = &view->mounts[i];
        bool covers = mount->kind == MOUNT_OVERLAY && !mount->layer
                          ? can_overlay(builder, mount->source) && can_copy_up(real, mount->target)
                          : mount->kind != MOUNT_HOST && i < asked_for;
        if (covers && path_is_within(real, mount->target))
            return;
    }
    add_mount(view, MOUNT_OVERLAY, real, real);
}

static void add_all_scratch(const struct builder *builder)
{
    struct view *view = builder->view;
    size_t asked_for = view->count;
    AUTO_FREE char *cache = xformat("%s/.cache", getenv("HOME") ? getenv("HOME") : "");
    const char *places[] = {"/tmp",
                            "/var/tmp",
                            getenv("TMPDIR"),
                            getenv("HOME"),
                            cache,
                            getenv("XDG_CACHE_HOME"),
                            view->working_directory};
    for (size_t i = 0; i < ARRAY_LENGTH(places); i++)
        add_scratch(builder, places[i], asked_for);
    /* A mount point that the host lacks has to be made, in the nearest directory that it has. */
    for (size_t i = 0; i < asked_for; i++) {
        AUTO_FREE char *copy = xstrdup(view->mounts[i].target);
        char *nearest = copy;
        while (access(nearest, F_OK) < 0)
            nearest = dirname(nearest);
        if (strcmp(nearest, view->mounts[i].target) != 0)
            add_scratch(builder, nearest, asked_for);
    }
}

static int replace_overlays_by_shadows(struct builder *builder, struct error *err)
{
    struct view *view = builder->view;
    for (size_t i = 0; i < view->count; i++) {
        struct mount *mount = &view->mounts[i];
        if (mount->kind != MOUNT_OVERLAY || can_overlay(builder, mount->source))
            continue;
        AUTO_FREE char *shadow = xformat("%s/shadow-%zu", builder->directory, i);
        if (shadow_make(mount->source, shadow, view, err) < 0)
            return -1;
        AUTO_FREE char *original = mount->source;
        mount->source = take_pointer(&shadow);
        mount->kind = MOUNT_WRITABLE;
        builder->needs_host_alias = true;
        if (builder->launch->settings->image) {
            AUTO_FREE char *alias = xformat(SANDBOX_HOST_DIR "%s", original);
            add_mount(view, MOUNT_READ_ONLY, original, alias);
        }
    }
    return 0;
}

static int compare_targets(const void *left, const void *right)
{
    return strcmp(((const struct mount *)left)->target, ((const struct mount *)right)->target);
}

int view_build(struct view *view, const struct launch *launch, const char *directory,
               const char *files, bool overlays, struct damage_list *damage, struct error *err)
{
    struct builder builder = {view, launch, directory, overlays, false};
    bool shows_host = !launch->settings->image;
    AUTO_FREE char *agent = resource_path("libexec/loaderlab/agent", err);
    if (!agent || (shows_host && add_host(view, "", err) < 0))
        return -1;
    mounts_list(&view->host_mount_points);
    if (shows_host && !(view->working_directory = get_current_dir_name()))
        return error_errno(err, ERROR_INPUT, "cannot find the working directory");
    add_users_mounts(&builder);
    if (launch->data && add_data(&builder, damage, err) < 0)
        return -1;
    if (shows_host)
        add_all_scratch(&builder);
    if (replace_overlays_by_shadows(&builder, err) < 0 ||
        (shows_host && builder.needs_host_alias && add_host(view, SANDBOX_HOST_DIR, err) < 0))
        return -1;
    add_mount(view, MOUNT_READ_ONLY, agent, SANDBOX_AGENT);
    add_mount(view, MOUNT_WRITABLE, files, SANDBOX_TRIAL_DIR);
    qsort(view->mounts, view->count, sizeof *view->mounts, compare_targets);
    return 0;
}

void view_free(struct view *view)
{
    for (size_t i = 0; i < view->count; i++) {
        free(view->mounts[i].source);
        free(view->mounts[i].target);
        free(view->mounts[i].layer);
    }
    free(view->mounts);
    free(view->working_directory);
    strings_free(&view->host_mount_points);
}
