#include "faults/agent/cut_off.h"

#include "base/files.h"
#include "faults/agent/trigger.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

/* A name has its maker's process ID, a random number and a counter. 0 for any other. */
static pid_t maker_of(const char *name)
{
    if (fnmatch("torch_+([0-9])_+([0-9])_+([0-9])", name, FNM_EXTMATCH) != 0)
        return 0;
    long maker = strtol(name + strlen("torch_"), NULL, 10);
    return maker <= INT_MAX ? (pid_t)maker : 0;
}

void cut_off_look(struct cut_off *cut_off, const struct shm *shm)
{
    pid_t before = cut_off->newest;
    cut_off->newest = proc_newest_id();
    if (cut_off->newest == before || (cut_off->orphan && access(cut_off->orphan, F_OK) == 0))
        return;
    free(take_pointer(&cut_off->orphan));
    AUTO_STRINGS struct strings names = {0};
    directory_list(SHM_DIR, &names, &(struct error){0});
    for (size_t i = 0; i < names.count && !cut_off->orphan; i++) {
        pid_t maker = maker_of(names.items[i]);
        if (maker && kill(maker, 0) < 0 && !strings_contain(&shm->before, names.items[i]))
            cut_off->orphan = xformat(SHM_DIR "/%s", names.items[i]);
    }
    cut_off->newest_by_orphan = proc_newest_id();
}

/* Whether one was left by a worker that began after another had left one. */
static bool have_piled_up(const struct cut_off *cut_off, const struct strings *leaked)
{
    if (!cut_off->orphan || !strings_contain(leaked, cut_off->orphan + strlen(SHM_DIR "/")))
        return false;
    for (size_t i = 0; i < leaked->count; i++) {
        if (maker_of(leaked->items[i]) > cut_off->newest_by_orphan)
            return true;
    }
    return false;
}

/* A process can be cut off only once. */
static bool has_left_one(pid_t maker, const struct strings *leaked)
{
    AUTO_FREE char *start = xformat("torch_%d_", maker);
    size_t count = 0;
    for (size_t i = 0; i < leaked->count && count < 2; i++)
        count += starts_with(leaked->items[i], start);
    return count == 1;
}

/* Under the file_system strategy a name is meant to last, and its object begins with a count of
 * its users. */
static bool is_blank(int object)
{
    char start[64] = {0}, blank[sizeof start] = {0};
    return read(object, start, sizeof start) >= 0 && memcmp(start, blank, sizeof start) == 0;
}

static bool has_sent_signal(const struct injector *injector)
{
    for (size_t i = 0; i < injector->faults.count; i++) {
        if (injector->triggers[i].victim)
            return true;
    }
    return false;
}

/* The kernel takes back what it had allocated both at a fatal signal and when /dev/shm is full.
 * The peak is only sampled, so it gets a wide margin. */
static bool may_have_lacked_room(const struct injector *injector, const struct stat *object)
{
    if (object->st_blocks * S_BLKSIZE >= object->st_size)
        return false;
    struct statvfs space;
    int64_t room = statvfs(SHM_DIR, &space) < 0 ? 0 : (int64_t)(space.f_bavail * space.f_frsize);
    return object->st_size > (has_sent_signal(injector) ? room : room / 2 - injector->shm->peak);
}

static bool looks_cut_off(const struct injector *injector, const char *name)
{
    AUTO_FREE char *path = xformat(SHM_DIR "/%s", name);
    AUTO_CLOSE int object = open(path, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    return object >= 0 && fstat(object, &status) == 0 && is_blank(object) &&
           !strings_contain(&injector->struck_shm, path) &&
           !may_have_lacked_room(injector, &status);
}

void cut_off_set_aside(const struct cut_off *cut_off, const struct injector *injector,
                       struct strings *leaked, struct strings *ignored)
{
    AUTO_FREE char *path = xformat("%s/" OUTPUT_FILE, injector->directory);
    AUTO_TEXT struct text output = {0};
    if (leaked->count == 0 || have_piled_up(cut_off, leaked) ||
        file_read(path, &output, &(struct error){0}) < 0)
        return;
    AUTO_STRINGS struct strings all = *leaked;
    *leaked = (struct strings){0};
    for (size_t i = 0; i < all.count; i++) {
        const char *name = all.items[i];
        /* PyTorch names the object in each error that it has over one. */
        bool is_cut_off = maker_of(name) && has_left_one(maker_of(name), &all) &&
                          looks_cut_off(injector, name) &&
                          !memmem(text_get(&output), output.length, name, strlen(name));
        strings_add(is_cut_off ? ignored : leaked, name);
    }
}
