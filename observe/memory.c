#include "observe/memory.h"

#include "base/clock.h"
#include "base/numbers.h"
#include "base/units.h"
#include "observe/proc.h"

enum {
    FAULTS_BEFORE_EXEC = 16
};

/* So few faults cannot have made so much of its own. */
bool memory_is_lent(const char *rollup, int64_t faults)
{
    return faults < FAULTS_BEFORE_EXEC && proc_bytes(rollup, "Private_Dirty:") > MIB;
}

static struct memory add_up(const struct processes *tree)
{
    struct memory sum = {0};
    for (size_t i = 0; i < tree->count; i++) {
        char rollup[2048];
        /* Of another user's process only the resident sizes can be had, which count more. */
        if (proc_read(rollup, sizeof rollup, "/proc/%d/smaps_rollup", tree->items[i].pid) < 0)
            proc_read(rollup, sizeof rollup, "/proc/%d/status", tree->items[i].pid);
        if (memory_is_lent(rollup, tree->items[i].minor_faults))
            continue;
        sum.whole += proc_bytes(rollup, "Pss:") + proc_bytes(rollup, "VmRSS:");
        sum.anonymous += proc_bytes(rollup, "Pss_Anon:") + proc_bytes(rollup, "RssAnon:");
        sum.shared += proc_bytes(rollup, "Pss_Shmem:") + proc_bytes(rollup, "RssShmem:");
    }
    sum.without_files = sum.anonymous + sum.shared;
    return sum;
}

/* A process that ends after it was read leaves its share to one that is read later, and it counts
 * twice. So this takes the smaller of two sums. */
struct memory memory_raise_peak(struct memory *peak, pid_t root)
{
    AUTO_PROCESSES struct processes tree = processes_of_tree(root);
    struct memory first = add_up(&tree);
    if (first.whole <= peak->whole && first.anonymous <= peak->anonymous &&
        first.shared <= peak->shared && first.without_files <= peak->without_files)
        return first;
    struct memory second = add_up(&tree), least = first.whole < second.whole ? first : second;
    *peak = (struct memory){
        greater(peak->anonymous, least.anonymous), greater(peak->shared, least.shared),
        greater(peak->without_files, least.without_files), greater(peak->whole, least.whole)};
    return least;
}

static int64_t own_cpu_time(void)
{
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return used.tv_sec * SECOND + used.tv_nsec;
}

bool memory_sample_sparingly(struct memory_sampler *sampler, pid_t root)
{
    if (clock_now() < sampler->next_sample_at)
        return false;
    int64_t before = own_cpu_time();
    sampler->last = memory_raise_peak(&sampler->peak, root);
    sampler->next_sample_at = clock_now() + sampler->pause_per_cost * (own_cpu_time() - before);
    return true;
}
