#include "observe/activity.h"

#include "base/clock.h"
#include "base/machine.h"
#include "base/numbers.h"
#include "base/units.h"

#include <sys/resource.h>

/* A loop that only polls uses less than both of these. */
#define LEAST_CPU_TIME (30 * MILLISECOND)
enum {
    LEAST_CPU_PERCENT = 5
};

/* In a second, a logger writes less than this, and a monitor reads less of /proc. */
#define LEAST_WRITTEN (4 * KIB)
#define LEAST_READ (128 * KIB)

struct effort {
    pid_t thread, pid;
    int64_t read, written;
    int64_t written_by_process; /* in its first thread: with ended threads and reaped children */
    int64_t queued;             /* how long it has waited for a CPU */
    int64_t sleeps;             /* how often it has slept; -1 while it does */
    bool is_alone, is_hidden;
};

/* Reads count by thread alone, because a process is credited with those of each child that it
 * reaps, and a shell that only polls with `sleep` would seem to read. */
static struct effort measure(const struct process *process, const struct process *thread)
{
    char text[4096];
    bool is_hidden =
        proc_read(text, sizeof text, "/proc/%d/task/%d/io", process->pid, thread->pid) < 0;
    struct effort effort = {.thread = thread->pid,
                            .pid = process->pid,
                            .read = proc_field(text, "rchar:", 10) + thread->major_faults * 4 * KIB,
                            .written = proc_field(text, "wchar:", 10),
                            .queued = thread_cpu_wait(process->pid, thread->pid),
                            .sleeps = -1,
                            .is_alone = process->threads == 1,
                            .is_hidden = is_hidden};
    if (thread->pid == process->pid &&
        proc_read(text, sizeof text, "/proc/%d/io", process->pid) > 0)
        effort.written_by_process = proc_field(text, "wchar:", 10);
    if (thread->state == 'R' &&
        proc_read(text, sizeof text, "/proc/%d/task/%d/status", process->pid, thread->pid) > 0)
        effort.sleeps = proc_field(text, "voluntary_ctxt_switches:", 10);
    return effort;
}

static int compare_threads(const void *left, const void *right)
{
    return ((const struct effort *)left)->thread - ((const struct effort *)right)->thread;
}

static struct effort *measure_all(const struct processes *processes, size_t *count)
{
    struct effort *efforts = xcalloc(1, sizeof *efforts);
    for (size_t i = 0; i < processes->count; i++) {
        AUTO_PROCESSES struct processes threads = processes_threads(processes->items[i].pid);
        efforts = xrealloc(efforts, *count + threads.count + 1, sizeof *efforts);
        for (size_t k = 0; k < threads.count; k++)
            efforts[(*count)++] = measure(&processes->items[i], &threads.items[k]);
    }
    qsort(efforts, *count, sizeof *efforts, compare_threads);
    return efforts;
}

static enum activity_level weigh_thread(struct activity *activity, const struct effort *now)
{
    const struct effort *then = activity->count ? bsearch(now, activity->efforts, activity->count,
                                                          sizeof *now, compare_threads)
                                                : NULL;
    if (!then)
        return ACTIVITY_NONE;
    int64_t read = greater(now->read - then->read, 0);
    int64_t written = greater(now->written_by_process - then->written_by_process, 0);
    activity->is_blind |= now->is_hidden && then->is_hidden;
    activity->bytes_read += read;
    activity->bytes_written += written;
    activity->starved_for = greater(activity->starved_for, now->queued - then->queued);
    /* One that has wanted a CPU all along is starved by the machine, not hung. */
    if (now->sleeps >= 0 && now->sleeps == then->sleeps)
        return ACTIVITY_WORK;
    bool has_transferred = read || now->written > then->written || (now->is_alone && written);
    if (has_transferred && activity->is_foreground(activity->context, now->pid, now->thread))
        return ACTIVITY_WORK;
    return has_transferred || written ? ACTIVITY_TRICKLE : ACTIVITY_NONE;
}

static bool has_moved_much(struct activity *activity, int64_t now)
{
    double seconds = to_seconds(activity->window);
    bool much = (double)activity->bytes_written >= seconds * LEAST_WRITTEN ||
                (double)activity->bytes_read >= seconds * LEAST_READ;
    if (much || now - activity->window_began_at >= activity->window) {
        activity->window_began_at = now;
        activity->bytes_read = activity->bytes_written = 0;
    }
    return much;
}

static bool has_computed(struct activity *activity, int64_t cpu_time, int64_t now)
{
    int64_t computed = cpu_time - activity->cpu_time, elapsed = now - activity->taken_at;
    /* CPU time adds up over several looks, since one may be shorter than LEAST_CPU_TIME allows. */
    if (computed >= 0 && computed <= LEAST_CPU_TIME) {
        activity->taken_at = now - lesser(elapsed, SECOND);
        return false;
    }
    activity->cpu_time = cpu_time;
    activity->taken_at = now;
    return computed * 100 > elapsed * LEAST_CPU_PERCENT;
}

enum activity_level activity_look(struct activity *activity, pid_t root)
{
    AUTO_PROCESSES struct processes processes = processes_of_tree(root);
    int64_t cpu_time = root == getpid() ? cpu_time_used(RUSAGE_CHILDREN) : 0;
    for (size_t i = 0; i < processes.count; i++)
        cpu_time += processes.items[i].cpu_time;
    size_t count = 0;
    struct effort *efforts = measure_all(&processes, &count);
    int64_t level = ACTIVITY_NONE, now = clock_now();
    activity->starved_for = 0;
    for (size_t i = 0; i < count; i++)
        level = greater(level, weigh_thread(activity, &efforts[i]));
    free(activity->efforts);
    activity->efforts = efforts;
    activity->count = count;
    bool moved_much = has_moved_much(activity, now);
    return has_computed(activity, cpu_time, now) || moved_much ? ACTIVITY_HEAVY
                                                               : (enum activity_level)level;
}
