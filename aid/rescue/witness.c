#include "aid/rescue/witness.h"

#include "base/clock.h"
#include "base/files.h"
#include "aid/rescue/protocol.h"

#include <string.h>
#include <sys/syscall.h>

struct witness witness_start(pid_t pid)
{
    return (struct witness){.pid = pid, .pidfd = (int)syscall(SYS_pidfd_open, pid, 0)};
}

static bool read_of_process(pid_t pid, const char *name, struct text *contents)
{
    struct error gone;
    AUTO_FREE char *path = xformat("/proc/%d/%s", pid, name);
    return file_read(path, contents, &gone) == 0;
}

static bool is_running(pid_t pid)
{
    AUTO_TEXT struct text status = {0};
    return read_of_process(pid, "status", &status) && !strstr(text_get(&status), "\nState:\tZ");
}

static pid_t find_holder_of(const char *key)
{
    AUTO_FREE char *setting = xformat(RESCUE_KEY_VARIABLE "=%s", key);
    AUTO_CLOSEDIR DIR *processes = opendir("/proc");
    for (const struct dirent *entry; processes && (entry = readdir(processes));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        AUTO_TEXT struct text environment = {0};
        if (pid > 0 && read_of_process(pid, "environ", &environment) &&
            memmem(text_get(&environment), environment.length, setting, strlen(setting)))
            return pid;
    }
    return 0;
}

/* A process shows no environment in the middle of exec, and a listing can miss one that is handed
 * from parent to child, so one look is not enough. */
static pid_t find_successor(const char *key)
{
    pid_t pid = find_holder_of(key);
    for (int64_t pause = 2 * MILLISECOND; !pid && pause < 100 * MILLISECOND; pause *= 5) {
        struct timespec span = to_timespec(pause);
        nanosleep(&span, NULL);
        pid = find_holder_of(key);
    }
    return pid;
}

static bool has_ended(struct witness *witness, bool pidfd_readable)
{
    if (witness->pidfd >= 0)
        return pidfd_readable;
    if (clock_now() < witness->next_look)
        return false;
    witness->next_look = clock_now() + WITNESS_POLL_MS * MILLISECOND;
    return !is_running(witness->pid);
}

bool witness_remains(struct witness *witness, bool pidfd_readable, const char *key)
{
    if (!has_ended(witness, pidfd_readable))
        return true;
    cleanup_close(&witness->pidfd);
    pid_t successor = find_successor(key);
    if (successor)
        *witness = witness_start(successor);
    return successor != 0;
}
