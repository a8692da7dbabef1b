#include "faults/agent/usage.h"

#include "base/clock.h"
#include "base/machine.h"
#include "base/units.h"
#include "faults/agent/proc.h"

#include <sys/resource.h>

enum {
    PAUSE_PER_COST = 20
};

static int64_t own_cpu_time(void)
{
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return used.tv_sec * SECOND + used.tv_nsec;
}

/* A shared page counts once in the sum. Pages of files are left out, since the subject's share of
 * those depends on who else maps them. */
static int64_t memory_share(pid_t pid)
{
    char rollup[2048];
    proc_read(rollup, sizeof rollup, "/proc/%d/smaps_rollup", pid);
    int64_t private = proc_field(rollup, "Pss_Anon:", 10);
    int64_t shared = proc_field(rollup, "Pss_Shmem:", 10);
    return private < 0 || shared < 0 ? 0 : (private + shared) * KIB;
}

void usage_sample(struct usage *usage)
{
    if (clock_now() < usage->next_sample_at)
        return;
    int64_t before = own_cpu_time(), total = 0;
    AUTO_PROCESSES struct processes processes = processes_of_subject();
    for (size_t i = 0; i < processes.count; i++)
        total += memory_share(processes.items[i].pid);
    if (total > usage->memory_peak)
        usage->memory_peak = total;
    usage->next_sample_at = clock_now() + PAUSE_PER_COST * (own_cpu_time() - before);
}

double usage_cpu_seconds(void)
{
    return to_seconds(cpu_time_used(RUSAGE_CHILDREN));
}

/* The kernel knows the peak of the largest process, however short it was. */
int64_t usage_memory_peak(const struct usage *usage)
{
    struct rusage used;
    getrusage(RUSAGE_CHILDREN, &used);
    return used.ru_maxrss * KIB > usage->memory_peak ? used.ru_maxrss * KIB : usage->memory_peak;
}
