#include "aid/monitor/disturbance.h"

#include "base/files.h"

#include <fcntl.h>
#include <string.h>

/* So many words of a stack hold the C library's frames of a call, and the way back to its caller.
 */
enum {
    WORDS_OF_CALL = 16,
    WORDS_OF_FUTEX = 32
};

/* SA_RESTART takes the thread back in. Not so for a write, which may end short; nor for a socket,
 * which may have a timeout; nor for a file, whose file system decides. */
static bool is_restarted(const struct wait *wait)
{
    static const char *const calls[] = {"wait4", "waitid", NULL};
    static const char *const functions[] = {"pipe_read",        "anon_pipe_read", "fifo_open",
                                            "wait_for_partner", "do_wait",        NULL};
    if (strcmp(wait->call, "futex") == 0)
        return !wait->arguments[3];
    return index_of(calls, wait->call) >= 0 || index_of(functions, wait->kernel_function) >= 0 ||
           (strcmp(wait->call, "read") == 0 && starts_with(wait->file, "pipe:"));
}

/* A queue's feeder waits only in Python, so it will do where the kernel hides the call. */
static bool is_idle_feeder(const struct member *member, const struct wait *wait)
{
    for (size_t i = 0; i < MOST_FEEDERS; i++) {
        if (member->feeders[i] == wait->thread.pid)
            return !*wait->call &&
                   (!*wait->kernel_function || strstr(wait->kernel_function, "futex"));
    }
    return false;
}

static bool starts_with_any(const char *name, const char *const *starts)
{
    while (*starts && !starts_with(name, *starts))
        starts++;
    return *starts != NULL;
}

static bool read_stack(pid_t thread, uintptr_t *words, size_t count)
{
    char line[256];
    proc_read(line, sizeof line, "/proc/%d/syscall", thread);
    char *last = strrchr(line, ' '); /* it ends with the stack pointer and the program counter */
    const char *pointer = last ? memrchr(line, ' ', (size_t)(last - line)) : NULL;
    AUTO_FREE char *path = xformat("/proc/%d/mem", thread);
    AUTO_CLOSE int memory = pointer ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    return memory >= 0 &&
           pread(memory, words, count * sizeof *words, (off_t)strtoull(pointer, NULL, 16)) ==
               (ssize_t)(count * sizeof *words);
}

/* The caller's address is among the top words of the stack. So are stale ones, and therefore every
 * address of code there must be CPython's or the C library's. */
static bool is_called_by_python(pid_t thread, size_t count)
{
    static const char *const python[] = {"python",
                                         "libpython",
                                         "select.cpython",
                                         "_socket.cpython",
                                         "_ssl.cpython",
                                         "_multiprocessing.",
                                         NULL};
    static const char *const system[] = {"libc.so", "libc-2", "libpthread", "ld-", "[vdso]", NULL};
    uintptr_t words[WORDS_OF_FUTEX];
    struct error unreadable;
    AUTO_TEXT struct text maps = {0};
    AUTO_FREE char *path = xformat("/proc/%d/maps", thread);
    if (!read_stack(thread, words, count) || file_read(path, &maps, &unreadable) < 0)
        return false;
    bool has_python = false;
    for (char *rest = maps.data, *line; rest && (line = strsep(&rest, "\n")) && *line;) {
        char *at;
        uintptr_t start = strtoull(line, &at, 16), end = strtoull(at + 1, &at, 16);
        const char *name = (strrchr(at, '/') ?: strrchr(at, ' ')) + 1;
        for (size_t i = 0; at[3] == 'x' && i < count; i++) {
            if (words[i] < start || words[i] >= end || starts_with_any(name, system))
                continue;
            if (!starts_with_any(name, python))
                return false;
            has_python = true;
        }
    }
    return has_python;
}

bool wait_survives_signal(const struct member *member, const struct wait *wait)
{
    /* By PEP 475. */
    static const char *const retried[] = {
        "futex", "clock_nanosleep", "select",  "pselect6", "poll",  "ppoll",       "epoll_wait",
        "read",  "recvfrom",        "recvmsg", "accept4",  "flock", "epoll_pwait", NULL};
    if (wait->thread.state != 'S')
        return false;
    if (is_restarted(wait) || is_idle_feeder(member, wait))
        return true;
    /* MSG_WAITALL would end short. */
    bool has_flags = starts_with(wait->call, "recv") &&
                     wait->arguments[strcmp(wait->call, "recvmsg") == 0 ? 2 : 3];
    return index_of(retried, wait->call) >= 0 && !has_flags &&
           is_called_by_python(wait->thread.pid,
                               strcmp(wait->call, "futex") == 0 ? WORDS_OF_FUTEX : WORDS_OF_CALL);
}
