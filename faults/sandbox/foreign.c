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

/* What an entry's place means for it. */
struct above {
    bool is_foreign; /* some directory above it: then even our own entries need that one copied */
    bool lets_move;  /* its directory lets us rename it, which an overlay does to a copy */
};

static int leave_out(void *unused, const char *from, const char *to, struct error *err)
{
    (void)unused, (void)from, (void)to, (void)err;
    return 0;
}

static int copy_entry(const char *from, const struct stat *status, const char *to, int64_t largest,
                      struct error *err)
{
    AUTO_FREE char *copy = xstrdup(to);
    if (directory_make(S_ISDIR(status->st_mode) ? to : dirname(copy), err) < 0)
        return -1;
    if (S_ISDIR(status->st_mode) || !is_foreign(status))
        return 0;
    return copy_tree(&(struct copier){&(struct strings){0}, largest, "", leave_out, NULL}, from, to,
                     err);
}

static int copy_up(const char *from, const char *to, struct allowance share, struct above above,
                   struct error *err)
{
    struct stat status;
    if (lstat(from, &status) < 0)
        return 0;
    bool writable = !S_ISLNK(status.st_mode) && access(from, W_OK) == 0;
    bool copies = (is_foreign(&status) || above.is_foreign) && !path_exists(to) &&
                  (writable || (above.lets_move && !S_ISDIR(status.st_mode)));
    if (copies && copy_entry(from, &status, to, share.bytes, err) < 0)
        return -1;
    struct error unreadable;
    AUTO_STRINGS struct strings names = {0};
    if (S_ISDIR(status.st_mode) && directory_has_at_most(from, (size_t)share.entries - 1))
        directory_list(from, &names, &unreadable);
    above = (struct above){above.is_foreign || is_foreign(&status),
                           writable && !(status.st_mode & S_ISVTX)};
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *entry = path_below(from, names.items[i]);
        AUTO_FREE char *upper = path_below(to, names.items[i]);
        if (!starts_with(names.items[i], STORE_PREFIX) &&
            copy_up(entry, upper, allowance_share(share, names.count), above, err) < 0)
            return -1;
    }
    if (copies && S_ISREG(status.st_mode) && !writable)
        chmod(to, status.st_mode & 0555);
    if (copies || S_ISDIR(status.st_mode))
        copy_times(from, to);
    return 0;
}

static int copy_up_below(const struct view *view, const char *directory, enum scratch_use use,
                         struct error *err)
{
    const struct mount *mount = view_find(view, directory);
    if (!mount || mount->kind != MOUNT_OVERLAY || strcmp(mount->source, mount->target) != 0)
        return 0;
    AUTO_FREE char *upper = xformat("%s/upper%s", mount->store, directory + strlen(mount->target));
    return copy_up(directory, upper, scratch_allowances[use], (struct above){0}, err);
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
