#include "faults/sandbox/harm.h"

#include "base/files.h"
#include "base/interrupt.h"
#include "faults/data/edit.h"
#include "faults/sandbox/copy.h"
#include "faults/sandbox/mounts.h"

#include <fcntl.h>
#include <libgen.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

/* A file that an overlay copies up is a new one, and mappings of the old one would never notice
 * that it is truncated. So such files are copied before the start. */
#define TRUNCATABLE_BYTES_MAX GIB

enum exposure {
    MAY_BE_UNLINKED = 1 << 0,
    MAY_BE_TRUNCATED = 1 << 1,
};

/* Of one entry of one real directory. */
struct change {
    enum {
        CHANGE_WRITE, /* it becomes a file of the trial's own: the victim's, or a sound one */
        CHANGE_DELETE,
        CHANGE_ALLOW_DELETION,
    } kind;
    const struct victim *victim;
    const char *path;
    const char *root; /* the top of the part of the data that holds it */
};

static bool may_match(const struct launch *launch, const struct fault *fault,
                      const struct tree *tree, size_t node)
{
    AUTO_FREE char *named = path_below(tree->nodes[0].real_path, tree->nodes[node].path);
    AUTO_FREE char *real = tree_real_path(tree, node);
    /* Through --mount the data has other paths, and only their last part is sure to be the same. */
    if (*fault->path == '/' && (launch->settings->mounts.count || launch->settings->image))
        return path_tail_matches(named, strrchr(fault->path, '/') + 1);
    return fault_matches_path(fault, named) || fault_matches_path(fault, real);
}

static int find_exposures(const struct launch *launch, struct harm *harm, struct error *err)
{
    const struct tree *tree = &harm->damage.tree;
    const struct faults *faults = launch->faults;
    harm->exposures = xcalloc(tree->count, sizeof *harm->exposures);
    int64_t bytes = 0;
    for (size_t i = 0; i < tree->count && bytes <= TRUNCATABLE_BYTES_MAX; i++) {
        for (const struct fault *fault = faults->items; fault < faults->items + faults->count;
             fault++) {
            if (tree->nodes[i].type == NODE_FILE && fault_spoils(fault) & SPOILS_FILES &&
                may_match(launch, fault, tree, i))
                harm->exposures[i] |=
                    fault_spoils(fault) & SPOILS_CONTENT ? MAY_BE_TRUNCATED : MAY_BE_UNLINKED;
        }
        struct stat status;
        AUTO_FREE char *copied =
            harm->exposures[i] & MAY_BE_TRUNCATED ? tree_real_path(tree, i) : NULL;
        bytes += copied && stat(copied, &status) == 0 ? status.st_size : 0;
    }
    if (bytes > TRUNCATABLE_BYTES_MAX)
        return error_set(err, ERROR_UNSUPPORTED,
                         "truncate needs a copy of each file that it may strike, and in %s those "
                         "exceed %s: narrow them with path=",
                         launch->data, format_size(TRUNCATABLE_BYTES_MAX).text);
    return 0;
}

int harm_plan(const struct launch *launch, struct harm *harm, struct error *err)
{
    if (!launch->data || !launch->plan->numbers.armed ||
        (launch->damage->count == 0 && !(faults_spoil(launch->faults) & SPOILS_FILES)))
        return 0;
    const struct damage_request request = {.source = launch->data,
                                           .specs = launch->damage,
                                           .seed = (uint64_t)launch->plan->numbers.seed,
                                           .reading = launch->reading};
    if (damage_choose(&request, &harm->damage, err) < 0)
        return -1;
    damage_choose_aliases(&harm->damage);
    return find_exposures(launch, harm, err);
}

static int write_file(const struct change *change, const char *to, struct error *err)
{
    return change->victim ? victim_write(change->victim, change->path, to, err)
                          : file_copy(change->path, to, err);
}

/* The order of an overlay's listing is that of its source, whatever lies above. */
static int change_in_overlay(const struct change *change, const char *upper_path, struct error *err)
{
    AUTO_FREE char *copy = xstrdup(upper_path);
    /* Because the directory is now ours, files in it can be deleted whoever owns the original. */
    const char *directory = dirname(copy);
    if (!is_directory(directory) && directory_make(directory, err) < 0)
        return -1;
    if (change->kind == CHANGE_ALLOW_DELETION || access(upper_path, F_OK) == 0)
        return 0;
    if (change->kind == CHANGE_WRITE)
        return write_file(change, upper_path, err);
    if (mknod(upper_path, S_IFCHR, makedev(0, 0)) < 0)
        return error_errno(err, errno == ENOSPC ? ERROR_SYSTEM : ERROR_UNSUPPORTED,
                           "cannot mark %s as deleted in an overlay", change->path);
    return 0;
}

/* A file is rewritten and not replaced, which would move it in the listing. */
static int change_in_copy(const struct change *change, struct view *view, const char *path,
                          struct error *err)
{
    if (change->kind == CHANGE_DELETE && unlink(path) < 0 && errno != ENOENT)
        return error_errno(err, ERROR_SYSTEM, "cannot remove %s", path);
    if (change->kind != CHANGE_WRITE || !change->victim)
        return 0;
    AUTO_REMOVE char *damaged = view_new_path(view);
    if (write_file(change, damaged, err) < 0)
        return -1;
    AUTO_CLOSE int from = open(damaged, O_RDONLY | O_CLOEXEC);
    AUTO_CLOSE int to = open(path, O_WRONLY | O_TRUNC | O_NOFOLLOW | O_CLOEXEC);
    ssize_t sent = from < 0 || to < 0 ? -1 : 1;
    while (sent > 0)
        sent = TEMP_FAILURE_RETRY(sendfile(to, from, NULL, GIB));
    return sent < 0 ? error_errno(err, ERROR_SYSTEM, "cannot write %s", path) : 0;
}

/* Where `mount` shows the host's `path`, or NULL. */
static char *place_in(const struct mount *mount, const char *path)
{
    const char *shown = mount->is_copy ? mount->target : mount->source;
    if (!path_is_within(path, shown))
        return NULL;
    return xformat("%s%s", mount->target, path + (strcmp(shown, "/") == 0 ? 0 : strlen(shown)));
}

static void add_own(struct strings *own_data, const char *place)
{
    if (!strings_contain(own_data, place))
        strings_add(own_data, place);
}

/* The highest directory above the file, within its root and the mount, that can take an overlay. */
static char *find_overlay_source(const struct change *change, const struct view *view,
                                 const struct mount *mount)
{
    char *found = NULL;
    AUTO_FREE char *copy = xstrdup(change->path);
    for (char *at = dirname(copy); view->route.overlays && strcmp(at, "/") != 0; at = dirname(at)) {
        if (!path_is_within(at, change->root) || !path_is_within(at, mount->source) ||
            mounts_any_below(&view->host_mount_points, at))
            break;
        free(found);
        found = xstrdup(at);
    }
    return found;
}

/* Of each directory in `rest`, with which both paths end: the control's are untouched. */
static void restore_times_above(const char *original, const char *changed, const char *rest)
{
    AUTO_FREE char *from = xstrdup(original), *to = xstrdup(changed);
    for (; (rest = strchr(rest, '/')); rest++)
        copy_times(dirname(from), dirname(to));
}

static int change_in_mount(const struct change *change, struct view *view, struct mount *mount,
                           const char *place, struct strings *own_data, struct error *err)
{
    bool read_only = mount->kind == MOUNT_HOST || mount->kind == MOUNT_READ_ONLY;
    AUTO_FREE char *source = read_only ? find_overlay_source(change, view, mount) : NULL;
    AUTO_FREE char *target = source ? place_in(mount, source) : NULL;
    if (source && !(mount = view_add_overlay(view, source, target, err)))
        return -1;
    if (mount->kind == MOUNT_OVERLAY || mount->is_copy) {
        AUTO_FREE char *root = place_in(mount, change->root);
        add_own(own_data, root ? root : mount->target);
        const char *rest = place + strlen(mount->target);
        AUTO_FREE char *path = mount->is_copy ? xformat("%s%s", mount->source, rest)
                                              : xformat("%s/upper%s", mount->store, rest);
        if ((mount->is_copy ? change_in_copy(change, view, path, err)
                            : change_in_overlay(change, path, err)) < 0)
            return -1;
        restore_times_above(change->path, path, rest);
        return 0;
    }
    if (change->kind != CHANGE_WRITE)
        return error_set(err, ERROR_UNSUPPORTED,
                         "%s cannot be deleted for a trial: its directory can have no overlay "
                         "here, and is not copied",
                         change->path);
    AUTO_FREE char *file = view_new_path(view);
    view_add(view, MOUNT_WRITABLE, file, place);
    add_own(own_data, place);
    return write_file(change, file, err);
}

/* Wherever the view shows that file. */
static int make_change(const struct change *change, struct view *view, struct strings *own_data,
                       struct error *err)
{
    for (size_t i = 0, count = view->count; i < count; i++) {
        struct mount *mount = &view->mounts[i];
        AUTO_FREE char *place = place_in(mount, change->path);
        if (place && view_find(view, place) == mount && !view_shows_as_link(view, mount) &&
            change_in_mount(change, view, mount, place, own_data, err) < 0)
            return -1;
    }
    return interrupt_check(err);
}

/* The data's own top, or where the last link on the way to `path` leads. */
static char *root_of(const struct tree *tree, size_t node, const char *path)
{
    if (path_is_within(path, tree->nodes[0].real_path))
        return xstrdup(tree->nodes[0].real_path);
    while (node > 0 && !(tree->nodes[node].is_link && tree->nodes[node].type == NODE_DIRECTORY))
        node = tree->nodes[node].parent;
    if (path_is_within(path, tree->nodes[node].real_path))
        return xstrdup(tree->nodes[node].real_path);
    return xstrndup(path, (size_t)(strrchr(path, '/') - path));
}

static int change_node(const struct tree *tree, size_t node, struct change change,
                       struct view *view, struct strings *own_data, struct error *err)
{
    AUTO_FREE char *path =
        change.kind == CHANGE_WRITE ? tree_real_path(tree, node) : tree_entry_path(tree, node);
    AUTO_FREE char *root = root_of(tree, node, path);
    change.path = path;
    change.root = root;
    return make_change(&change, view, own_data, err);
}

int harm_apply(const struct harm *harm, struct view *view, struct strings *own_data,
               struct error *err)
{
    const struct tree *tree = &harm->damage.tree;
    size_t opened = SIZE_MAX; /* the directory in which deletion was last allowed */
    for (size_t i = 0; i < tree->count; i++) {
        const struct victim *victim = harm->damage.victims[i];
        bool deleted = victim && victim->edit.action == EDIT_DELETE;
        struct change change = {deleted ? CHANGE_DELETE : CHANGE_WRITE, .victim = victim};
        if ((victim || harm->exposures[i] & MAY_BE_TRUNCATED) &&
            change_node(tree, i, change, view, own_data, err) < 0)
            return -1;
        if (!(harm->exposures[i] & MAY_BE_UNLINKED) || opened == tree->nodes[i].parent)
            continue;
        opened = tree->nodes[i].parent;
        change.kind = CHANGE_ALLOW_DELETION;
        if (change_node(tree, i, change, view, own_data, err) < 0)
            return -1;
    }
    return 0;
}

void harm_free(struct harm *harm)
{
    damage_choice_free(&harm->damage);
    free(harm->exposures);
}
