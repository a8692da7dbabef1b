#include "observe/usage.h"

#include "base/files.h"
#include "observe/proc.h"

static void add_tree(struct usage *usage, pid_t root);

static void add_children(struct usage *usage, pid_t pid, pid_t thread)
{
    struct error gone;
    AUTO_TEXT struct text children = {0};
    AUTO_FREE char *path = xformat("/proc/%d/task/%d/children", pid, thread);
    file_read(path, &children, &gone);
    char *rest = children.data;
    for (pid_t child; rest && (child = (pid_t)strtol(rest, &rest, 10)) > 0;)
        add_tree(usage, child);
}

static void add_tree(struct usage *usage, pid_t root)
{
    struct process process;
    if (!process_read(root, &process))
        return;
    char status[4096];
    proc_read(status, sizeof status, "/proc/%d/status", root);
    usage->processes++;
    usage->cpu_time += process.cpu_time;
    usage->memory += proc_bytes(status, "RssAnon:") + proc_bytes(status, "RssShmem:");
    AUTO_PROCESSES struct processes threads = processes_threads(root);
    for (size_t i = 0; i < threads.count; i++) {
        usage->cpu_wait += thread_cpu_wait(root, threads.items[i].pid);
        usage->busy_threads += threads.items[i].state == 'R';
        add_children(usage, root, threads.items[i].pid);
    }
}

/* The kernel's lists of children spare us a look at every process of the machine. A kernel may be
 * built without them. */
struct usage usage_of_tree(pid_t root)
{
    struct usage usage = {0};
    if (access("/proc/thread-self/children", R_OK) == 0) {
        add_tree(&usage, root);
        return usage;
    }
    AUTO_PROCESSES struct processes tree = processes_of_tree(root);
    for (size_t i = 0; i < tree.count; i++)
        add_tree(&usage, tree.items[i].pid);
    return usage;
}
