#include "faults/agent/renames.h"

#include "base/files.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/statfs.h>

static bool remake(const char *directory);

/* The overlay can move files, and so whole directories once they are its own. */
static bool move_entry(const char *from, const char *to, const char *name)
{
    AUTO_FREE char *old = path_below(from, name), *new = path_below(to, name);
    return rename(old, new) == 0 ||
           (errno == EXDEV && is_directory(old) && remake(old) && rename(old, new) == 0);
}

static bool remake(const char *directory)
{
    struct error unreadable;
    struct stat status;
    AUTO_STRINGS struct strings names = {0};
    AUTO_FREE char *draft = path_of_draft(directory);
    if (lstat(directory, &status) < 0 || directory_list(directory, &names, &unreadable) < 0 ||
        mkdir(draft, 0700) < 0)
        return false;
    size_t moved = 0;
    while (moved < names.count && move_entry(directory, draft, names.items[moved]))
        moved++;
    if (moved == names.count && rename(draft, directory) == 0) {
        chmod(directory, status.st_mode & 07777);
        utimensat(AT_FDCWD, directory, (struct timespec[]){status.st_atim, status.st_mtim}, 0);
        return true;
    }
    while (moved > 0)
        move_entry(draft, directory, names.items[--moved]);
    rmdir(draft);
    return false;
}

void renames_prepare(const char *path)
{
    struct stat status;
    struct statfs system;
    if (lstat(path, &status) < 0 || !S_ISDIR(status.st_mode) || statfs(path, &system) < 0 ||
        system.f_type != OVERLAYFS_SUPER_MAGIC)
        return;
    /* After any change, a directory of the source is merged with a copy, and shows one link. */
    if (chmod(path, status.st_mode & 07777) == 0 && lstat(path, &status) == 0 &&
        status.st_nlink == 1)
        remake(path);
}
