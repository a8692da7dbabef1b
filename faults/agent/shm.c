#include "faults/agent/shm.h"

#include "base/files.h"
#include "faults/agent/event_log.h"
#include "faults/agent/other_processes.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>

/* LLVM's OpenMP runtime leaves one for each process that ends without its exit handlers, as every
 * worker of Python's multiprocessing does. */
static const char *const ignored_names[] = {"__KMP_REGISTERED_LIB_*"};

/* To ask who holds an object is slow, and so many that no one holds leave no doubt. */
enum {
    SUSPECTS_MAX = 32
};

static int64_t bytes_used(void)
{
    struct statvfs status;
    if (statvfs(SHM_DIR, &status) < 0)
        return 0;
    return (int64_t)((status.f_blocks - status.f_bfree) * status.f_frsize);
}

/* Only our own user's: outside a sandbox, others use /dev/shm too. */
static void list_objects(struct strings *objects, bool of_others_too)
{
    struct error absent;
    AUTO_STRINGS struct strings names = {0};
    directory_list(SHM_DIR, &names, &absent);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = xformat(SHM_DIR "/%s", names.items[i]);
        struct stat status;
        if (lstat(path, &status) == 0 && status.st_uid == getuid())
            strings_add(objects, names.items[i]);
    }
    AUTO_FCLOSE FILE *table = fopen("/proc/sysvipc/shm", "re");
    for (char line[512]; table && fgets(line, sizeof line, table);) {
        unsigned id, creator, owner;
        if (sscanf(line, "%*d %u %*o %*u %u %*u %*u %u", &id, &creator, &owner) == 3 &&
            owner == getuid() && (of_others_too || !is_other_process((pid_t)creator)))
            strings_adopt(objects, xformat("System V segment %u", id));
    }
}

/* A sandbox can be given the host's, or a directory on a disk, by --writable or --docker-arg. */
static bool is_isolated(const struct plan *plan)
{
    struct stat status;
    struct statfs system;
    if (!plan->numbers.isolated || stat(SHM_DIR, &status) < 0 || statfs(SHM_DIR, &system) < 0)
        return plan->numbers.isolated;
    return status.st_dev != plan->numbers.host_shm && system.f_type == TMPFS_MAGIC;
}

void shm_start(struct shm *shm, const struct plan *plan)
{
    *shm = (struct shm){.isolated = is_isolated(plan), .used_before = bytes_used(), .filler = -1};
    list_objects(&shm->before, true);
}

static void take_free_space(struct shm *shm)
{
    struct statvfs status;
    /* The subject may take some of it between the two calls; then ask again. */
    while (statvfs(SHM_DIR, &status) == 0 && status.f_bavail > 0) {
        int64_t bytes = (int64_t)(status.f_bavail * status.f_frsize);
        if (fallocate(shm->filler, 0, shm->filled, bytes) == 0)
            shm->filled += bytes;
        else if (errno != ENOSPC && errno != EINTR)
            return;
    }
}

void shm_sample(struct shm *shm)
{
    if (shm->filler >= 0)
        take_free_space(shm);
    int64_t used = bytes_used() - shm->used_before - shm->filled;
    if (used != shm->used)
        series_add(&shm->usage, trial_time(), used > 0 ? used : 0);
    shm->used = used;
    if (used > shm->peak)
        shm->peak = used;
}

bool shm_fill(struct shm *shm)
{
    if (shm->isolated && shm->filler < 0)
        shm->filler = open(SHM_DIR, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
    shm_sample(shm);
    return shm->filler >= 0;
}

static bool is_ignored(const char *name)
{
    for (size_t i = 0; i < ARRAY_LENGTH(ignored_names); i++) {
        if (fnmatch(ignored_names[i], name, 0) == 0)
            return true;
    }
    return false;
}

static bool is_anothers(const struct shm *shm, const char *name)
{
    AUTO_FREE char *path = xformat(SHM_DIR "/%s", name);
    return !shm->isolated && other_process_holds(path);
}

void shm_list_leftovers(const struct shm *shm, struct strings *leaked, struct strings *ignored)
{
    AUTO_STRINGS struct strings objects = {0};
    list_objects(&objects, false);
    for (size_t i = 0; i < objects.count; i++) {
        const char *name = objects.items[i];
        if (strings_contain(&shm->before, name))
            continue;
        if (is_ignored(name))
            strings_add(ignored, name);
        else if ((!shm->has_listed_suspects || strings_contain(&shm->suspects, name)) &&
                 (leaked->count >= SUSPECTS_MAX || !is_anothers(shm, name)))
            strings_add(leaked, name);
    }
}

bool shm_has_suspects(struct shm *shm)
{
    if (shm->isolated)
        return false;
    AUTO_STRINGS struct strings ignored = {0}, objects = {0};
    if (!shm->has_listed_suspects)
        shm_list_leftovers(shm, &shm->suspects, &ignored);
    shm->has_listed_suspects = true;
    list_objects(&objects, false);
    for (size_t i = 0; i < shm->suspects.count; i++) {
        if (strings_contain(&objects, shm->suspects.items[i]))
            return true;
    }
    return false;
}

void shm_end_run(struct shm *shm)
{
    AUTO_STRINGS struct strings objects = {0};
    list_objects(&objects, false);
    for (size_t i = 0; i < objects.count; i++) {
        AUTO_FREE char *path = xformat(SHM_DIR "/%s", objects.items[i]);
        if (!shm->isolated || strings_contain(&shm->before, objects.items[i]) || unlink(path) < 0)
            strings_add(&shm->before, objects.items[i]);
    }
    strings_free(&shm->suspects);
    shm->has_listed_suspects = false;
}
