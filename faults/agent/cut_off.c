#include "faults/agent/cut_off.h"

#include "base/files.h"
#include "faults/agent/event_log.h"
#include "faults/agent/trigger.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <time.h>

/* Its maker's process ID, a random number and a counter. */
#define TORCH_NAME "torch_+([0-9])_+([0-9])_+([0-9])"
/* A launcher may take some seconds to end the other ranks. */
#define ENDING_TIME (10 * SECOND)

/* A process can be cut off only once. */
static bool is_makers_only(const char *name, const struct strings *leaked)
{
    size_t maker = (size_t)(strchr(name + strlen("torch_"), '_') + 1 - name), count = 0;
    for (size_t i = 0; i < leaked->count && count < 2; i++)
        count += strncmp(leaked->items[i], name, maker) == 0;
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
static bool may_have_lacked_room(const struct agent *agent, const struct stat *object)
{
    if (object->st_blocks * S_BLKSIZE >= object->st_size)
        return false;
    struct statvfs space;
    int64_t room = statvfs(SHM_DIR, &space) < 0 ? 0 : (int64_t)(space.f_bavail * space.f_frsize);
    return object->st_size >
           (has_sent_signal(&agent->injector) ? room : room / 2 - agent->shm.peak);
}

/* A job that ends its own workers as it goes would fill /dev/shm. */
static bool was_outlasted(const struct agent *agent, const struct stat *object)
{
    int64_t silence = ledger_tail_silence(&agent->ledger, trial_time());
    return !has_sent_signal(&agent->injector) &&
           difftime(time(NULL), object->st_mtime) > to_seconds(silence + ENDING_TIME);
}

static bool looks_cut_off(const struct agent *agent, const char *name)
{
    AUTO_FREE char *path = xformat(SHM_DIR "/%s", name);
    AUTO_CLOSE int object = open(path, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    return object >= 0 && fstat(object, &status) == 0 && is_blank(object) &&
           !strings_contain(&agent->injector.struck_shm, path) &&
           !may_have_lacked_room(agent, &status) && !was_outlasted(agent, &status);
}

void cut_off_set_aside(const struct agent *agent, struct strings *leaked, struct strings *ignored)
{
    AUTO_FREE char *path = xformat("%s/" OUTPUT_FILE, agent->injector.directory);
    AUTO_TEXT struct text output = {0};
    if (leaked->count == 0 || file_read(path, &output, &(struct error){0}) < 0)
        return;
    AUTO_STRINGS struct strings all = *leaked;
    *leaked = (struct strings){0};
    for (size_t i = 0; i < all.count; i++) {
        const char *name = all.items[i];
        /* PyTorch names the object in each error that it has over one. */
        bool is_cut_off = fnmatch(TORCH_NAME, name, FNM_EXTMATCH) == 0 &&
                          is_makers_only(name, &all) && looks_cut_off(agent, name) &&
                          !memmem(text_get(&output), output.length, name, strlen(name));
        strings_add(is_cut_off ? ignored : leaked, name);
    }
}
