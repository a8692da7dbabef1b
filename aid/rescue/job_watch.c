#include "aid/rescue/job_watch.h"

#include "aid/rescue/protocol.h"
#include "base/clock.h"
#include "base/files.h"

#include <string.h>
#include <sys/syscall.h>

struct job_watch job_watch_start(pid_t pid)
{
    return (struct job_watch){.pid = pid, .pidfd = (int)syscall(SYS_pidfd_open, pid, 0)};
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
static pid_t find_next_process(const char *key)
{
    pid_t pid = find_holder_of(key);
    for (int64_t pause = 2 * MILLISECOND; !pid && pause < 100 * MILLISECOND; pause *= 5) {
        struct timespec span = to_timespec(pause);
        nanosleep(&span, NULL);
        pid = find_holder_of(key);
    }
    return pid;
}

static bool has_ended(struct job_watch *watch, bool pidfd_readable)
{
    if (watch->pidfd >= 0)
        return pidfd_readable;
    if (clock_now() < watch->next_look)
        return false;
    watch->next_look = clock_now() + JOB_POLL_MS * MILLISECOND;
    return !is_running(watch->pid);
}

bool job_is_running(struct job_watch *watch, bool pidfd_readable, const char *key)
{
    if (!has_ended(watch, pidfd_readable))
        return true;
    cleanup_close(&watch->pidfd);
    pid_t next = find_next_process(key);
    if (next)
        *watch = job_watch_start(next);
    return next != 0;
}
