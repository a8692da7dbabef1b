#include "faults/agent/destroy.h"

#include "base/files.h"
#include "faults/sandbox/mounts.h"

#include <libgen.h>
#include <sys/stat.h>

static struct strings mount_points;

int destroy_check(const struct plan *plan, const struct shm *shm, const struct faults *faults,
                  struct error *err)
{
    for (const struct fault *fault = faults->items; fault < faults->items + faults->count;
         fault++) {
        if (!fault_is_destructive(fault) || !plan->numbers.armed)
            continue;
        if (!shm->isolated)
            return error_set(err, ERROR_UNSUPPORTED,
                             "%s needs a /dev/shm of the trial's own, and this one is shared",
                             actions[fault->action].name);
        if (mount_points.count == 0)
            mounts_list(&mount_points);
    }
    return 0;
}

/* What is mounted below one of the trial's own places, as by --docker-arg, is the user's. */
static bool lies_in(const char *path, const char *place)
{
    if (!path_is_within(path, place))
        return false;
    for (size_t i = 0; i < mount_points.count; i++) {
        if (path_is_within(path, mount_points.items[i]) &&
            !path_is_within(place, mount_points.items[i]))
            return false;
    }
    return true;
}

/* By its real directory, so that no link can lead a fault to the user's files. */
static bool is_own(const struct plan *plan, const char *path)
{
    AUTO_FREE char *copy = xstrdup(path);
    AUTO_FREE char *directory = realpath(dirname(copy), NULL);
    if (!directory || !plan->numbers.isolated)
        return false;
    AUTO_FREE char *real = path_below(directory, strrchr(path, '/') + 1);
    for (size_t i = 0; i < plan->own_data.count; i++) {
        if (lies_in(real, plan->own_data.items[i]))
            return true;
    }
    return lies_in(real, SHM_DIR);
}

static int64_t truncated_size(const struct fault *fault, const struct stat *status)
{
    return fault->value == FAULT_NO_VALUE ? status->st_size / 2 : fault->value;
}

/* The file that the fault would change, or NULL. As for any program, unlink takes a link itself,
 * and truncate goes through it. */
static char *find_victim(const struct plan *plan, const struct fault *fault, const char *path,
                         struct stat *status)
{
    bool unlinks = fault->action == ACTION_UNLINK;
    AUTO_FREE char *file = *path != '/' ? NULL : unlinks ? xstrdup(path) : realpath(path, NULL);
    if (!file || lstat(file, status) < 0 || !is_own(plan, file))
        return NULL;
    bool changes =
        unlinks ? !S_ISDIR(status->st_mode)
                : S_ISREG(status->st_mode) && truncated_size(fault, status) < status->st_size;
    return changes ? take_pointer(&file) : NULL;
}

bool destroy_is_possible(const struct plan *plan, const struct fault *fault, const char *path)
{
    struct stat status;
    AUTO_FREE char *file = find_victim(plan, fault, path, &status);
    return file;
}

bool destroy_file(const struct plan *plan, const struct fault *fault, const char *path)
{
    struct stat status;
    AUTO_FREE char *file = find_victim(plan, fault, path, &status);
    if (!file)
        return false;
    if (fault->action == ACTION_UNLINK)
        return unlink(file) == 0;
    chmod(file, status.st_mode | S_IWUSR);
    return truncate(file, truncated_size(fault, &status)) == 0;
}

/* `linked` holds the directories that a link has led to already, for links may form loops. */
static void find_matching(const struct plan *plan, const struct fault *fault, const char *path,
                          struct strings *linked, struct strings *found)
{
    AUTO_FREE char *real = realpath(path, NULL);
    if (!is_directory(path)) {
        if (real && fault_matches_path(fault, path))
            strings_add(found, fault->action == ACTION_UNLINK ? path : real);
        return;
    }
    struct stat status;
    bool is_link = lstat(path, &status) == 0 && S_ISLNK(status.st_mode);
    if (!real || !is_own(plan, real) || (is_link && strings_contain(linked, real)))
        return;
    if (is_link)
        strings_add(linked, real);
    struct error unreadable;
    AUTO_STRINGS struct strings names = {0};
    directory_list(path, &names, &unreadable);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *entry = path_below(path, names.items[i]);
        find_matching(plan, fault, entry, linked, found);
    }
}

bool destroy_matching(const struct plan *plan, const struct fault *fault)
{
    AUTO_STRINGS struct strings linked = {0}, found = {0};
    find_matching(plan, fault, SHM_DIR, &linked, &found);
    for (size_t i = 0; *fault->path && i < plan->own_data.count; i++)
        find_matching(plan, fault, plan->own_data.items[i], &linked, &found);
    /* Links may lead to one file several times, and it is to be halved once. */
    strings_sort(&found);
    bool any = false;
    for (size_t i = 0; i < found.count; i++) {
        if (i == 0 || strcmp(found.items[i], found.items[i - 1]) != 0)
            any |= destroy_file(plan, fault, found.items[i]);
    }
    return any;
}
