/* Which plan comes next. Phases run in their order. Under a budget each has a share of the time,
 * and what one leaves over goes round to those that are not done. */
#pragma once

#include "lab/sweep/plans.h"

/* The first three members are the caller's to set. */
struct schedule {
    const struct plans *plans;
    int64_t deadline;      /* INT64_MAX for none */
    int64_t startup_limit; /* the most time for that phase; likewise */

    enum phase phase;
    int64_t asked_at, turn_ends; /* 0 before the first plan */
    int64_t next[PHASE_COUNT], started[PHASE_COUNT], spent[PHASE_COUNT];
};

struct scheduled {
    enum phase phase;
    int64_t place; /* in the order of the whole sweep */
    struct strings faults;
};

/* False once there is no plan left, or no time. */
bool schedule_next(struct schedule *schedule, int64_t now, struct scheduled *plan);
/* By the pace so far. */
int64_t schedule_time_left(const struct schedule *schedule, int64_t now);
