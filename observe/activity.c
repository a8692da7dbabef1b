#include "observe/activity.h"

#include "base/clock.h"
#include "base/machine.h"

#include <sys/resource.h>

/* A loop that only polls uses less than both of these. */
#define LEAST_CPU_TIME (30 * MILLISECOND)
enum {
    LEAST_CPU_PERCENT = 5
};

struct effort {
    pid_t pid;
    int64_t transfers;
    int64_t queued; /* how long its threads have waited for a CPU */
    int64_t sleeps; /* how often it has slept; -1 while it does */
};

/* Reads count by thread, because a process is credited with those of each child that it reaps, and
 * a shell that only polls with `sleep` would seem to read. */
static struct effort measure(const struct process *process)
{
    char text[4096];
    proc_read(text, sizeof text, "/proc/%d/io", process->pid);
    struct effort effort = {.pid = process->pid,
                            .transfers = proc_field(text, "wchar:", 10) + process->major_faults,
                            .sleeps = -1};
    AUTO_PROCESSES struct processes threads = processes_threads(process->pid);
    for (size_t i = 0; i < threads.count; i++) {
        proc_read(text, sizeof text, "/proc/%d/task/%d/io", process->pid, threads.items[i].pid);
        effort.transfers += proc_field(text, "rchar:", 10);
        effort.queued += thread_cpu_wait(process->pid, threads.items[i].pid);
    }
    if (process->state == 'R' && proc_read(text, sizeof text, "/proc/%d/status", process->pid) > 0)
        effort.sleeps = proc_field(text, "voluntary_ctxt_switches:", 10);
    return effort;
}

static int compare_pids(const void *left, const void *right)
{
    return ((const struct effort *)left)->pid - ((const struct effort *)right)->pid;
}

static const struct effort *find_effort(const struct activity *activity, const struct effort *key)
{
    return activity->count
               ? bsearch(key, activity->efforts, activity->count, sizeof *key, compare_pids)
               : NULL;
}

/* One that has wanted a CPU all along is starved by the machine, not hung. */
static bool has_worked(const struct effort *then, const struct effort *now)
{
    return now->transfers > then->transfers || (now->sleeps >= 0 && now->sleeps == then->sleeps);
}

bool activity_seen(struct activity *activity, pid_t root)
{
    AUTO_PROCESSES struct processes processes = processes_of_tree(root);
    struct activity now = {.efforts = xcalloc(processes.count + 1, sizeof(struct effort)),
                           .count = processes.count,
                           .taken_at = clock_now(),
                           .cpu_time = root == getpid() ? cpu_time_used(RUSAGE_CHILDREN) : 0};
    bool seen = false;
    for (size_t i = 0; i < processes.count; i++) {
        now.efforts[i] = measure(&processes.items[i]);
        now.cpu_time += processes.items[i].cpu_time;
        const struct effort *then = find_effort(activity, &now.efforts[i]);
        seen |= then && has_worked(then, &now.efforts[i]);
        if (then && now.efforts[i].queued - then->queued > now.starved_for)
            now.starved_for = now.efforts[i].queued - then->queued;
    }
    int64_t computed = now.cpu_time - activity->cpu_time;
    seen |= computed > LEAST_CPU_TIME &&
            computed * 100 > (now.taken_at - activity->taken_at) * LEAST_CPU_PERCENT;
    /* CPU time adds up over several looks, since one may be shorter than LEAST_CPU_TIME allows. */
    if (!seen && computed >= 0 && computed <= LEAST_CPU_TIME) {
        now.cpu_time = activity->cpu_time;
        now.taken_at =
            now.taken_at - activity->taken_at > SECOND ? now.taken_at - SECOND : activity->taken_at;
    }
    free(activity->efforts);
    *activity = now;
    return seen;
}
