/* The most memory that the caller's descendants have held at once, without mapped files.
 *
 * Samples of PSS (memory.h) are too slow to catch a brief peak. So this follows the kernel's
 * counters, which are cheap to read, and takes what came and went between two looks from its
 * high-water marks. It errs on the low side: pages that a fork has copied show only in PSS.
 * A cgroup's peak would be no better, since it counts the page cache. */
#pragma once

#include "observe/memory.h"

#include <stddef.h>

struct holder;

/* Starts as {.pause_per_cost = N}, which keeps the cost to about an Nth of a CPU. */
struct peak_tracker {
    int pause_per_cost;
    struct memory peak; /* all but `whole` */

    struct holder *holders;
    size_t count;
    pid_t newest_id;
    int64_t next_look_at, next_apportioning_at;
    int64_t held;                       /* at the last look */
    int64_t highest_mark, held_at_mark; /* of any one process, and what the tree held then */
    int64_t faults_seen, huge_faults;   /* the latter are the whole machine's */
};

/* Call it before the first descendant starts. */
void peak_start(struct peak_tracker *tracker);
/* Does nothing if it is too soon. */
void peak_look(struct peak_tracker *tracker);
/* Once they have all been reaped: adds what came after the last look, and frees the rest. */
void peak_finish(struct peak_tracker *tracker);
/* Raises each member of `peak` to what the tracker has found. */
void peak_merge(const struct peak_tracker *tracker, struct memory *peak);
