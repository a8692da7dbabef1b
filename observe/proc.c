#include "observe/proc.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/numbers.h"
#include "base/units.h"

#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <string.h>

#define FORMAT_PATH(path, format)                         \
    do {                                                  \
        va_list arguments;                                \
        va_start(arguments, format);                      \
        vsnprintf(path, sizeof(path), format, arguments); \
        va_end(arguments);                                \
    } while (0)

ssize_t proc_read(char *buffer, size_t size, const char *path_format, ...)
{
    char path[128];
    FORMAT_PATH(path, path_format);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? -1 : read(fd, buffer, size - 1);
    buffer[length > 0 ? length : 0] = '\0';
    return length;
}

ssize_t proc_link(char *buffer, size_t size, const char *path_format, ...)
{
    char path[128];
    FORMAT_PATH(path, path_format);
    ssize_t length = readlink(path, buffer, size - 1);
    buffer[length > 0 ? length : 0] = '\0';
    return length;
}

int64_t proc_field(const char *text, const char *label, int base)
{
    for (const char *at = text; (at = strstr(at, label)); at++) {
        if (at == text || at[-1] == '\n')
            return (int64_t)strtoull(at + strlen(label), NULL, base);
    }
    return -1;
}

int64_t proc_bytes(const char *text, const char *label)
{
    return greater(proc_field(text, label, 10), 0) * KIB;
}

pid_t proc_thread_group(pid_t thread)
{
    char status[512];
    proc_read(status, sizeof status, "/proc/%d/status", thread);
    return (pid_t)proc_field(status, "Tgid:", 10);
}

static bool read_stat(const char *directory, pid_t pid, struct process *process)
{
    /* The numbers are those of proc_pid_stat(5). */
    enum {
        PARENT = 4,
        MINOR_FAULTS = 10,
        MAJOR_FAULTS = 12,
        FIRST_TIME = 14,
        LAST_TIME = 17,
        THREADS = 20,
        EXIT_CODE = 52
    };
    char stat[1024];
    proc_read(stat, sizeof stat, "%s/%d/stat", directory, pid);
    /* The name may hold anything, brackets too. */
    char *name = strchr(stat, '('), *rest = strrchr(stat, ')');
    if (!name || !rest || strlen(rest) < 4)
        return false;
    *process = (struct process){.pid = pid, .state = rest[2]};
    snprintf(process->name, sizeof process->name, "%.*s", (int)(rest - name - 1), name + 1);
    rest += 3;
    for (int field = PARENT; field <= EXIT_CODE; field++) {
        int64_t value = strtoll(rest, &rest, 10);
        if (field == PARENT)
            process->parent = (pid_t)value;
        else if (field == MINOR_FAULTS)
            process->minor_faults = value;
        else if (field == MAJOR_FAULTS)
            process->major_faults = value;
        else if (field >= FIRST_TIME && field <= LAST_TIME)
            process->cpu_time += value * (SECOND / sysconf(_SC_CLK_TCK));
        else if (field == THREADS)
            process->threads = (int)value;
        else if (field == EXIT_CODE)
            process->wait_status = (int)value;
    }
    return true;
}

bool process_read(pid_t pid, struct process *process)
{
    return read_stat("/proc", pid, process);
}

void process_command_line(pid_t pid, char *buffer, size_t size)
{
    ssize_t length = proc_read(buffer, size, "/proc/%d/cmdline", pid);
    for (ssize_t i = 0; i + 1 < length; i++) {
        if (!buffer[i])
            buffer[i] = ' ';
    }
}

int64_t thread_cpu_wait(pid_t pid, pid_t thread)
{
    char schedstat[128];
    proc_read(schedstat, sizeof schedstat, "/proc/%d/task/%d/schedstat", pid, thread);
    return strtoll(strchrnul(schedstat, ' '), NULL, 10);
}

bool thread_has_signal(pid_t thread, const char *set, int number)
{
    char status[4096];
    return proc_read(status, sizeof status, "/proc/%d/status", thread) > 0 &&
           (uint64_t)proc_field(status, set, 16) >> (number - 1) & 1;
}

pid_t proc_newest_id(void)
{
    char load[128];
    proc_read(load, sizeof load, "/proc/loadavg");
    const char *last = strrchr(load, ' ');
    return last ? (pid_t)strtol(last, NULL, 10) : 0;
}

void process_list_files(pid_t pid, struct strings *files)
{
    AUTO_FREE char *path = xformat("/proc/%d/fd", pid);
    AUTO_CLOSEDIR DIR *dir = opendir(path);
    for (struct dirent *entry; dir && (entry = readdir(dir));) {
        char target[PATH_MAX];
        if (proc_link(target, sizeof target, "%s/%.20s", path, entry->d_name) > 0)
            strings_add(files, target);
    }
}

void process_list_words(pid_t pid, const char *file, struct strings *words)
{
    struct error gone;
    AUTO_TEXT struct text contents = {0};
    AUTO_FREE char *path = xformat("/proc/%d/%s", pid, file);
    file_read(path, &contents, &gone);
    for (size_t at = 0; at < contents.length; at += strlen(contents.data + at) + 1)
        strings_add(words, contents.data + at);
}

bool process_descends_from(pid_t pid, pid_t ancestor)
{
    for (struct process process; pid > 1 && process_read(pid, &process); pid = process.parent) {
        if (process.parent == ancestor)
            return true;
    }
    return false;
}

static struct processes list_directory(const char *path)
{
    struct processes list = {0};
    AUTO_CLOSEDIR DIR *dir = opendir(path);
    for (struct dirent *entry; dir && (entry = readdir(dir));) {
        struct process process;
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid > 0 && read_stat(path, pid, &process)) {
            list.items = xrealloc(list.items, list.count + 1, sizeof process);
            list.items[list.count++] = process;
        }
    }
    return list;
}

/* A process whose first thread has ended looks like a zombie while its others run. */
static bool is_running(const struct process *process)
{
    return (process->state != 'Z' && process->state != 'X') || process->threads > 1;
}

static bool is_in_tree(const struct process *process, pid_t root)
{
    /* Those that entered a PID namespace from outside have no parent in it. */
    return root == 1 || process->pid == root || process->parent == root ||
           process_descends_from(process->parent, root);
}

struct processes processes_of_tree(pid_t root)
{
    struct processes all = list_directory("/proc"), tree = {all.items, 0};
    for (size_t i = 0; i < all.count; i++) {
        const struct process *process = &all.items[i];
        if (process->pid != getpid() && is_running(process) && is_in_tree(process, root))
            tree.items[tree.count++] = *process;
    }
    return tree;
}

struct processes processes_threads(pid_t pid)
{
    AUTO_FREE char *path = xformat("/proc/%d/task", pid);
    return list_directory(path);
}

void processes_free(struct processes *processes)
{
    free(processes->items);
    *processes = (struct processes){0};
}
