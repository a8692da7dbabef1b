#include "faults/sandbox/copy.h"

#include "base/files.h"
#include "base/interrupt.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

enum {
    SMALL_FILE = 64 << 10
};

struct allowance allowance_share(struct allowance allowance, size_t parts)
{
    for (; parts > 1; parts /= 2)
        allowance = (struct allowance){allowance.entries / 2, allowance.bytes / 2};
    return (struct allowance){allowance.entries + 1, allowance.bytes + SMALL_FILE};
}

bool directory_has_at_most(const char *directory, size_t entries)
{
    AUTO_CLOSEDIR DIR *dir = opendir(directory);
    size_t seen = 0;
    while (dir && seen <= entries + 2 && readdir(dir))
        seen++;
    return dir && seen <= entries + 2;
}

static bool is_left_out(const struct copier *copier, const char *path, const struct stat *status)
{
    if (S_ISDIR(status->st_mode) && access(path, R_OK | X_OK) < 0)
        return true;
    if (S_ISREG(status->st_mode) && (status->st_size > copier->largest || access(path, R_OK) < 0))
        return true;
    return S_ISCHR(status->st_mode) || S_ISBLK(status->st_mode) ||
           strings_contain(copier->spared, path);
}

static bool spend(const struct copier *copier, const char *path, struct allowance *left)
{
    struct stat status;
    left->entries--;
    if (lstat(path, &status) < 0 || is_left_out(copier, path, &status))
        return left->entries >= 0;
    left->bytes -= S_ISREG(status.st_mode) ? status.st_size : 0;
    /* Not directory_list, which would read all of a huge directory. */
    AUTO_CLOSEDIR DIR *dir = S_ISDIR(status.st_mode) ? opendir(path) : NULL;
    for (struct dirent *entry; dir && (entry = readdir(dir));) {
        AUTO_FREE char *below = path_below(path, entry->d_name);
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0 &&
            !starts_with(entry->d_name, STORE_PREFIX) && !spend(copier, below, left))
            return false;
    }
    return left->entries >= 0 && left->bytes >= 0;
}

bool copy_fits(const struct copier *copier, const char *path, struct allowance allowance)
{
    return spend(copier, path, &allowance);
}

int copy_directory_alone(const char *from, const char *to, struct strings *names, struct error *err)
{
    struct stat status;
    AUTO_STRINGS struct strings all = {0};
    if (directory_make(to, err) < 0)
        return -1;
    /* It may be another program's, and vanish. */
    if (stat(from, &status) < 0 || directory_list(from, &all, err) < 0)
        return access(from, F_OK) < 0 ? 0 : -1;
    chmod(to, (status.st_mode & 07777) | S_IRWXU);
    for (size_t i = 0; i < all.count; i++) {
        if (!starts_with(all.items[i], STORE_PREFIX))
            strings_add(names, all.items[i]);
    }
    return 0;
}

void copy_times(const char *from, const char *to)
{
    struct stat status;
    if (lstat(from, &status) == 0)
        utimensat(AT_FDCWD, to, (struct timespec[]){status.st_atim, status.st_mtim},
                  AT_SYMLINK_NOFOLLOW);
}

static int copy_directory(const struct copier *copier, const char *from, const char *to,
                          struct error *err)
{
    AUTO_STRINGS struct strings names = {0};
    if (interrupt_check(err) < 0 || copy_directory_alone(from, to, &names, err) < 0)
        return -1;
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *entry = path_below(from, names.items[i]);
        AUTO_FREE char *copy = path_below(to, names.items[i]);
        if (copy_tree(copier, entry, copy, err) < 0)
            return -1;
    }
    copy_times(from, to);
    return 0;
}

int copy_tree(const struct copier *copier, const char *from, const char *to, struct error *err)
{
    struct stat status;
    if (lstat(from, &status) < 0)
        return 0;
    if (is_left_out(copier, from, &status))
        return copier->leave(copier->context, from, to, err);
    if (S_ISDIR(status.st_mode))
        return copy_directory(copier, from, to, err);
    if (S_ISREG(status.st_mode))
        return file_copy(from, to, err) < 0 && access(from, F_OK) == 0 ? -1 : 0;
    char link[PATH_MAX] = "";
    if (S_ISLNK(status.st_mode) && readlink(from, link, sizeof link - 1) < 0)
        return 0;
    AUTO_FREE char *target = xformat("%s%s", *link == '/' ? copier->link_prefix : "", link);
    /* A pipe or a socket keeps its name, and leads to no one. */
    if ((*link ? symlink(target, to) : mknod(to, status.st_mode, 0)) < 0)
        return error_errno(err, ERROR_SYSTEM, "cannot copy %s to %s", from, to);
    return 0;
}
