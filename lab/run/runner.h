/* The runner: takes specs, and gathers their evidence until the judge has a record. It owns the
 * pool of jobs and the controls, which the trials of one experiment share. */
#pragma once

#include "lab/judge/judge.h"
#include "lab/run/control.h"
#include "lab/run/warm.h"

/* Starts as {0}. */
struct runner {
    struct pool pool;
    struct controls controls;
    struct warm_starts warm;
};

#define AUTO_RUNNER CLEANUP(runner_free)

/* `jobs` is the user's --jobs, or 0. `common` has what all the trials will have; may be NULL. */
int runner_start(struct runner *runner, int64_t jobs, const struct spec *common, struct error *err);
void runner_free(struct runner *runner);

/* Validates, runs and judges one trial; tasks of the pool may call it at the same time. A trial
 * that cannot run here has a record too. NULL means bad input, an interrupt or a failed harness. */
struct record *runner_run(struct runner *runner, const struct spec *spec, struct error *err);
/* The same for `evidence->spec`, for a caller who may have a statement to add and judge again. */
struct record *runner_gather(struct runner *runner, struct evidence *evidence, struct error *err);
/* The same for one trial by itself, whose controls no other shares. */
struct record *run_trial(struct evidence *evidence, struct error *err);
