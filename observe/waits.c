#include "observe/waits.h"

#include <seccomp.h>

static struct wait wait_of_thread(pid_t pid, const struct process *thread)
{
    static const char *const on_descriptor[] = {"read",  "pread64", "readv",   "write",    "writev",
                                                "flock", "recvmsg", "sendmsg", "recvfrom", NULL};
    struct wait wait = {.pid = pid, .thread = *thread};
    char line[256], *arguments;
    proc_read(line, sizeof line, "/proc/%d/syscall", thread->pid);
    long number = strtol(line, &arguments, 10);
    if (arguments != line && number >= 0) {
        AUTO_FREE char *call = seccomp_syscall_resolve_num_arch(SCMP_ARCH_NATIVE, (int)number);
        snprintf(wait.call, sizeof wait.call, "%s", call ? call : "");
    }
    if (index_of(on_descriptor, wait.call) >= 0)
        proc_link(wait.file, sizeof wait.file, "/proc/%d/fd/%ld", thread->pid,
                  strtol(arguments, NULL, 16));
    for (size_t i = 0; *wait.call && i < ARRAY_LENGTH(wait.arguments); i++)
        wait.arguments[i] = strtoull(arguments, &arguments, 16);
    /* It reads "0" for a thread that runs. */
    if (proc_read(wait.kernel_function, sizeof wait.kernel_function, "/proc/%d/wchan",
                  thread->pid) <= 1)
        *wait.kernel_function = '\0';
    return wait;
}

struct waits waits_of_tree(pid_t root, size_t most)
{
    struct waits waits = {xcalloc(most, sizeof(struct wait)), 0};
    AUTO_PROCESSES struct processes tree = processes_of_tree(root);
    for (size_t i = 0; i < tree.count && waits.count < most; i++) {
        AUTO_PROCESSES struct processes threads = processes_threads(tree.items[i].pid);
        for (size_t k = 0; k < threads.count && waits.count < most; k++)
            waits.items[waits.count++] = wait_of_thread(tree.items[i].pid, &threads.items[k]);
    }
    return waits;
}

struct waits waits_of_process(pid_t pid, size_t most)
{
    AUTO_PROCESSES struct processes threads = processes_threads(pid);
    struct waits waits = {.count = threads.count < most ? threads.count : most};
    waits.items = xcalloc(waits.count + 1, sizeof *waits.items);
    for (size_t i = 0; i < waits.count; i++)
        waits.items[i] = wait_of_thread(pid, &threads.items[i]);
    return waits;
}

void waits_free(struct waits *waits)
{
    free(waits->items);
    *waits = (struct waits){0};
}

char *wait_describe(const struct wait *wait)
{
    struct text place = {0};
    text_add(&place, *wait->call ? wait->call : "its own code");
    if (*wait->file)
        text_addf(&place, " of %s", wait->file);
    if (*wait->kernel_function)
        text_addf(&place, " (%s)", wait->kernel_function);
    return text_take(&place);
}

const char *process_state_name(char state)
{
    switch (state) {
    case 'R':
        return "running";
    case 'D':
        return "uninterruptible";
    case 'T':
    case 't':
        return "stopped";
    case 'Z':
        return "ended";
    default:
        return "sleeping";
    }
}
