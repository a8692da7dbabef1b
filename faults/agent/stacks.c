#include "faults/agent/stacks.h"

#include "base/files.h"
#include "faults/agent/event_log.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/syscall.h>

/* One in uninterruptible sleep never answers. */
#define PATIENCE (2 * SECOND)
#define PATIENCE_IN_ALL (20 * SECOND)
enum {
    STACK_BYTES_MAX = 16 * 1024,
    STACKS_MAX = 64,
};

/* A program that has closed the descriptor may have one of its own files in that place. */
static bool holds_file(pid_t pid, const char *path)
{
    AUTO_STRINGS struct strings files = {0};
    process_list_files(pid, &files);
    return strings_contain(&files, path);
}

static off_t size_of(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 ? status.st_size : 0;
}

/* The signal is pending, and then blocked until its handler returns. */
static bool is_answering(pid_t thread)
{
    return thread_has_signal(thread, "SigPnd:", STACKS_SIGNAL) ||
           thread_has_signal(thread, "SigBlk:", STACKS_SIGNAL);
}

static char *ask(const struct injector *injector, const struct process *process, int file)
{
    off_t start = size_of(file);
    syscall(SYS_tgkill, process->pid, process->pid, STACKS_SIGNAL);
    holds_interrupt(&injector->holds, injector->listener, process->pid);
    if (process->state == 'T')
        kill(process->pid, SIGCONT);
    for (int64_t deadline = trial_time() + PATIENCE;
         (size_of(file) == start || is_answering(process->pid)) && trial_time() < deadline;)
        usleep(500);
    /* Else it might answer in the turn of the next. */
    if (is_answering(process->pid))
        kill(process->pid, SIGSTOP);
    char *text = xcalloc(STACK_BYTES_MAX + 1, 1);
    /* The thread that began first is printed last. */
    off_t end = size_of(file), from = end - start > STACK_BYTES_MAX ? end - STACK_BYTES_MAX : start;
    if (pread(file, text, (size_t)(end - from), from) < 0)
        *text = '\0';
    return text;
}

/* Its place among the workers of its parent, in the order in which they were started. */
static int worker_number(const struct process_table *table, const struct processes *tree,
                         const struct process *worker)
{
    int number = 0;
    for (const struct process *other = tree->items; other < worker; other++)
        number +=
            other->parent == worker->parent && process_table_role(table, other->pid) == ROLE_WORKER;
    return number;
}

static json_t *identify(const struct process_table *table, const struct processes *tree,
                        const struct process *process)
{
    enum role role = process_table_role(table, process->pid);
    return json_pack("{si ss sI si}", "pid", process->pid, "role", role_names[role], "rank",
                     (json_int_t)process_table_rank(table, process->pid), "worker",
                     role == ROLE_WORKER ? worker_number(table, tree, process) : -1);
}

void stacks_report(const struct injector *injector)
{
    AUTO_FREE char *path = path_below(injector->directory, STACKS_FILE);
    AUTO_CLOSE int file = open(path, O_RDONLY | O_CLOEXEC);
    AUTO_PROCESSES struct processes tree = processes_of_tree(getpid());
    AUTO_JSON json_t *events = json_array();
    for (size_t i = 0; file >= 0 && i < tree.count && i < STACKS_MAX; i++)
        json_array_append_new(events, identify(injector->table, &tree, &tree.items[i]));
    int64_t deadline = trial_time() + PATIENCE_IN_ALL;
    /* Those that a fault or a signal holds go last: once they move, so do the others. */
    for (int held = 0; held <= 1; held++) {
        for (size_t i = 0; i < json_array_size(events) && trial_time() < deadline; i++) {
            const struct process *process = &tree.items[i];
            bool is_held = process->state == 'T' || holds_has(&injector->holds, process->pid);
            if (is_held != held || !thread_has_signal(process->pid, "SigCgt:", STACKS_SIGNAL) ||
                !holds_file(process->pid, path))
                continue;
            AUTO_FREE char *text = ask(injector, process, file);
            json_t *event = json_array_get(events, i);
            json_object_set_new(event, "text", json_text(text));
            if (*text)
                event_log_add("stack", json_incref(event));
        }
    }
}
