/* What a sweep does with a failed trial: excuse it or confirm it, shrink its plan, and group it. */
#pragma once

#include "lab/run/runner.h"
#include "lab/sweep/result.h"

/* What the tasks of one sweep share. */
struct sweep_state {
    struct runner runner;
    struct spec base;
    int64_t deadline;     /* no trial starts after it, but for a replay */
    pthread_mutex_t lock; /* for `result` */
    struct sweep_result *result;
};

/* Runs the base with `more` added to its faults. */
struct record *sweep_try(struct sweep_state *state, const struct strings *more, struct error *err);
/* Takes the record of plan `number`, if it is a finding. The groups come out the same in whichever
 * order trials end. */
int failures_take(struct sweep_state *state, size_t number, const struct record *record,
                  struct error *err);
