#include "observe/peak.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/numbers.h"
#include "base/units.h"
#include "observe/proc.h"
#include "observe/vitals.h"

#include <sys/resource.h>
#include <unistd.h>

enum {
    APPORTIONING_PAUSE_PER_COST = 100
};

struct counters {
    int64_t anonymous, shared, files, mark; /* resident bytes, and the most of their sum */
    int64_t faults;
};

struct holder {
    pid_t pid;
    bool was_seen;
    struct counters last;
    int64_t borrowed;     /* of its anonymous bytes, those that count for another process */
    int64_t shared_share; /* its PSS of shared memory, when that was last read */
};

static int64_t count_huge_faults(void)
{
    char statistics[16384];
    proc_read(statistics, sizeof statistics, "/proc/vmstat");
    return proc_field(statistics, "thp_fault_alloc ", 10);
}

/* A high-water mark counts mapped files too. But new memory takes a fault for each page, and a file
 * takes one for many. So this is how much of `bytes` can have been memory. */
static int64_t bound_by_faults(struct peak_tracker *tracker, int64_t bytes, int64_t faults)
{
    int64_t page = getpagesize(), small = greater(faults, 0) * page;
    if (bytes <= small)
        return greater(bytes, 0);
    int64_t huge = lesser(count_huge_faults() - tracker->huge_faults, faults);
    return lesser(bytes, small + greater(huge, 0) * page * (page / (int64_t)sizeof(uint64_t)));
}

void peak_start(struct peak_tracker *tracker)
{
    tracker->huge_faults = count_huge_faults();
}

static void add_holders(void *context, pid_t pid)
{
    struct peak_tracker *tracker = context;
    size_t at = 0;
    while (at < tracker->count && tracker->holders[at].pid != pid)
        at++;
    if (at == tracker->count) {
        tracker->holders = xrealloc(tracker->holders, ++tracker->count, sizeof *tracker->holders);
        tracker->holders[at] = (struct holder){.pid = pid};
    }
    process_visit_children(pid, add_holders, tracker);
}

/* A process has its ID before it is among its parent's children, so an ID counts as dealt with only
 * once it can be seen. */
static void find_newcomers(struct peak_tracker *tracker, bool anyway)
{
    pid_t newest = proc_newest_id();
    if (newest == tracker->newest_id && !anyway)
        return;
    if (proc_thread_group(newest) > 0 || anyway)
        tracker->newest_id = newest;
    process_visit_children(getpid(), add_holders, tracker);
}

static bool read_counters(pid_t pid, struct counters *counters)
{
    char status[4096];
    struct process process;
    if (proc_read(status, sizeof status, "/proc/%d/status", pid) <= 0 ||
        !process_read(pid, &process))
        return false;
    *counters = (struct counters){proc_bytes(status, "RssAnon:"), proc_bytes(status, "RssShmem:"),
                                  proc_bytes(status, "RssFile:"), proc_bytes(status, "VmHWM:"),
                                  process.minor_faults + process.major_faults};
    return true;
}

/* Learns from PSS which pages the processes have in common. */
static void apportion(struct peak_tracker *tracker)
{
    int64_t before = clock_thread_cpu();
    for (size_t i = 0; i < tracker->count && tracker->count > 1; i++) {
        struct holder *holder = &tracker->holders[i];
        char rollup[2048];
        if (!holder->was_seen ||
            proc_read(rollup, sizeof rollup, "/proc/%d/smaps_rollup", holder->pid) <= 0)
            continue;
        bool is_lent = memory_is_lent(rollup, holder->last.faults);
        holder->borrowed =
            proc_bytes(rollup, "Anonymous:") - (is_lent ? 0 : proc_bytes(rollup, "Pss_Anon:"));
        holder->shared_share = is_lent ? 0 : proc_bytes(rollup, "Pss_Shmem:");
    }
    tracker->huge_faults = count_huge_faults();
    tracker->next_apportioning_at =
        clock_now() + APPORTIONING_PAUSE_PER_COST * (clock_thread_cpu() - before);
}

/* A peak of one process that lay between two looks: how far above each of them it was. */
struct spike {
    int64_t rise, fall;
};

static void note_spike(struct peak_tracker *tracker, const struct holder *holder,
                       const struct counters *now, struct spike *highest)
{
    const struct counters *last = &holder->last;
    int64_t top = now->mark - greater(now->files, last->files);
    int64_t fall = top - now->anonymous - now->shared;
    if (now->mark <= last->mark || fall <= 0)
        return;
    int64_t rise =
        bound_by_faults(tracker, top - last->anonymous - last->shared, now->faults - last->faults);
    if (lesser(rise, fall) > lesser(highest->rise, highest->fall))
        *highest = (struct spike){rise, fall};
}

static void update(struct peak_tracker *tracker, struct holder *holder, const struct counters *now)
{
    /* A fork begins with its parent's pages. */
    if (!holder->was_seen)
        holder->borrowed = greater(now->anonymous - now->faults * getpagesize(), 0);
    holder->borrowed = lesser(holder->borrowed, now->anonymous);
    /* One that is ending has no mark any more, and its last faults are for peak_finish. */
    if (now->mark)
        tracker->faults_seen += now->faults - holder->last.faults;
    holder->last = now->mark ? *now : (struct counters){.faults = holder->last.faults};
    holder->was_seen = true;
}

static void read_holders(struct peak_tracker *tracker)
{
    struct spike spike = {0};
    int64_t anonymous = 0, shares = 0, most_anonymous = 0, most_shared = 0, mark = 0;
    size_t kept = 0;
    for (size_t i = 0; i < tracker->count; i++) {
        struct holder holder = tracker->holders[i];
        struct counters now;
        if (!read_counters(holder.pid, &now))
            continue;
        note_spike(tracker, &holder, &now, &spike);
        update(tracker, &holder, &now);
        tracker->holders[kept++] = holder;
        anonymous += now.anonymous - holder.borrowed;
        shares += lesser(now.shared, holder.shared_share);
        most_anonymous = greater(most_anonymous, now.anonymous);
        most_shared = greater(most_shared, now.shared);
        mark = greater(mark, now.mark);
    }
    tracker->count = kept;
    /* The shares may be out of date, but the tree holds no less than any one process. */
    anonymous = greater(anonymous, most_anonymous);
    int64_t shared = greater(shares, most_shared), held = anonymous + shared;
    int64_t most = greater(held, lesser(tracker->held + spike.rise, held + spike.fall));
    struct memory *peak = &tracker->peak;
    *peak = (struct memory){greater(peak->anonymous, anonymous), greater(peak->shared, shared),
                            greater(peak->without_files, most), 0};
    tracker->held = held;
    if (mark > tracker->highest_mark) {
        tracker->highest_mark = mark;
        tracker->held_at_mark = most;
    }
}

void peak_look(struct peak_tracker *tracker)
{
    int64_t now = clock_now(), before = clock_thread_cpu();
    if (now < tracker->next_look_at)
        return;
    bool apportions = now >= tracker->next_apportioning_at;
    find_newcomers(tracker, apportions);
    read_holders(tracker);
    tracker->next_look_at = now + tracker->pause_per_cost * (clock_thread_cpu() - before);
    if (apportions)
        apportion(tracker);
}

void peak_finish(struct peak_tracker *tracker)
{
    struct rusage reaped;
    getrusage(RUSAGE_CHILDREN, &reaped);
    int64_t unseen = bound_by_faults(tracker, reaped.ru_maxrss * KIB - tracker->highest_mark,
                                     reaped.ru_minflt + reaped.ru_majflt - tracker->faults_seen);
    tracker->peak.without_files =
        greater(tracker->peak.without_files, tracker->held_at_mark + unseen);
    free(take_pointer(&tracker->holders));
    tracker->count = 0;
}

void peak_merge(const struct peak_tracker *tracker, struct memory *peak)
{
    peak->anonymous = greater(peak->anonymous, tracker->peak.anonymous);
    peak->shared = greater(peak->shared, tracker->peak.shared);
    /* Mapped files are taken to have stayed as they were. */
    peak->whole += greater(tracker->peak.without_files - peak->without_files, 0);
    peak->without_files = greater(peak->without_files, tracker->peak.without_files);
}
