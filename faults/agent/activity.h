/* Whether a silent subject still works: does it compute, read or write? */
#pragma once

#include "faults/agent/proc.h"

/* Starts as {0}. */
struct activity {
    struct effort *efforts; /* of each process, by rising PID */
    size_t count;
    int64_t taken_at, cpu_time;
    int64_t
        starved_for; /* the longest that one process waited for a CPU between the last two looks */
};

/* Whether it has done real work since the last time that this was true. */
bool activity_seen(struct activity *activity);
