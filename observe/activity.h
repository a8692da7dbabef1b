/* Whether a silent process tree still works: does it compute, read or write? */
#pragma once

#include "observe/proc.h"

/* Starts as {.taken_at = clock_now()}, when the tree does. */
struct activity {
    struct effort *efforts; /* of each process, by rising PID */
    size_t count;
    int64_t taken_at, cpu_time;
    /* The longest that one process waited for a CPU between the last two looks. */
    int64_t starved_for;
};

/* Whether processes_of_tree(root) have done real work since the last time that this was true. */
bool activity_seen(struct activity *activity, pid_t root);
