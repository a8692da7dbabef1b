#include "faults/sandbox/foreign.h"

#include "base/files.h"
#include "faults/sandbox/copy.h"
#include "faults/sandbox/scratch.h"

#include <libgen.h>
#include <string.h>
#include <sys/stat.h>

static bool is_foreign(const struct stat *status)
{
    return status->st_uid != geteuid() || status->st_gid != getegid();
}

/* `to` is the entry's place in the store. Below a foreign directory even our own need that one. */
static int copy_up(const char *from, const char *to, struct allowance share, bool below_foreign,
                   struct error *err)
{
    struct stat status;
    if (lstat(from, &status) < 0 || S_ISLNK(status.st_mode))
        return 0;
    bool foreign = is_foreign(&status), is_folder = S_ISDIR(status.st_mode);
    if ((foreign || below_foreign) && access(from, W_OK) == 0 && !path_exists(to)) {
        AUTO_FREE char *copy = xstrdup(to);
        if (directory_make(is_folder ? to : dirname(copy), err) < 0)
            return -1;
        /* It may be another program's in /tmp, and vanish. */
        if (foreign && S_ISREG(status.st_mode) && status.st_size <= share.bytes &&
            file_copy(from, to, err) < 0 && access(from, R_OK) == 0)
            return -1;
    }
    struct error unreadable;
    AUTO_STRINGS struct strings names = {0};
    if (!is_folder || !directory_has_at_most(from, (size_t)share.entries - 1) ||
        directory_list(from, &names, &unreadable) < 0)
        return 0;
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *entry = path_below(from, names.items[i]);
        AUTO_FREE char *upper = path_below(to, names.items[i]);
        if (!starts_with(names.items[i], STORE_PREFIX) &&
            copy_up(entry, upper, allowance_share(share, names.count), below_foreign || foreign,
                    err) < 0)
            return -1;
    }
    return 0;
}

static int copy_up_below(const struct view *view, const char *directory, enum scratch_use use,
                         struct error *err)
{
    const struct mount *mount = view_find(view, directory);
    if (!mount || mount->kind != MOUNT_OVERLAY || strcmp(mount->source, mount->target) != 0)
        return 0;
    AUTO_FREE char *upper = xformat("%s/upper%s", mount->store, directory + strlen(mount->target));
    return copy_up(directory, upper, scratch_allowances[use], false, err);
}

int foreign_copy_up(const struct view *view, struct error *err)
{
    const char *working = view->working_directory;
    if (view->route.as_root || !working)
        return 0;
    for (const struct mount *mount = view->mounts; mount < view->mounts + view->count; mount++) {
        enum scratch_use use =
            path_is_within(mount->target, working) ? SCRATCH_OWN : SCRATCH_SHARED;
        if (strcmp(mount->target, working) != 0 && copy_up_below(view, mount->target, use, err) < 0)
            return -1;
    }
    return copy_up_below(view, working, SCRATCH_OWN, err);
}
