#include "lab/sweep/sweep.h"

#include "base/clock.h"
#include "base/progress.h"
#include "lab/sweep/failures.h"
#include "lab/sweep/plans.h"

struct sweeping {
    struct sweep_state state;
    struct plans plans;
    struct progress progress;
};

static void note_doubt(struct sweep_result *result, const struct record *record)
{
    if (record->doubt && result->doubtful++ == 0)
        result->doubt = xstrdup(record->doubt);
}

/* The counters never fire, so `not-fired` is as well as it can go. */
static int run_clean(struct sweeping *sweeping, struct error *err)
{
    struct sweep_result *result = sweeping->state.result;
    AUTO_STRINGS struct strings counters = {0};
    plans_add_counters(sweeping->plans.sweep, &counters);
    const struct record *clean = result->clean = sweep_try(&sweeping->state, &counters, err);
    if (!clean)
        return -1;
    if (!outcome_is_finished(clean->outcome))
        return error_set(err,
                         clean->outcome == OUTCOME_UNSUPPORTED ? ERROR_UNSUPPORTED : ERROR_SYSTEM,
                         "a sweep needs a clean run first, and that was %s: %s",
                         outcome_names[clean->outcome], clean->summary);
    note_doubt(result, clean);
    for (size_t i = sweeping->state.base.faults.count; i < clean->faults.count; i++) {
        const struct record_fault *counter = &clean->faults.items[i];
        AUTO_FREE char *point = xstrndup(counter->spec, strcspn(counter->spec, ":"));
        result->calls[point_find(point)] = counter->calls;
    }
    result->planned = plans_count(&sweeping->plans);
    return result->planned ? 0
                           : error_set(err, ERROR_INPUT,
                                       "the command makes no call at those points, so there is "
                                       "none to fail");
}

/* A random plan has done its work if any of its faults fired in time. Each of the others has a
 * finding, and so has damage that was not met. */
static enum outcome counted_outcome(const struct record *record, size_t first_of_plan)
{
    size_t in_vain = record_count_findings(record, OUTCOME_NOT_FIRED);
    if (record->outcome != OUTCOME_NOT_FIRED || in_vain >= record->faults.count - first_of_plan)
        return record->outcome;
    return record->samples.skipped ? OUTCOME_SKIPPED : OUTCOME_OK;
}

static int try_plan(void *context, size_t number, struct error *err)
{
    struct sweeping *sweeping = context;
    struct sweep_state *state = &sweeping->state;
    if (clock_now() >= state->deadline)
        return POOL_ENOUGH;
    AUTO_STRINGS struct strings faults = {0};
    plans_get(&sweeping->plans, (int64_t)number, &faults);
    AUTO_RECORD struct record *record = sweep_try(state, &faults, err);
    if (!record || failures_take(state, number, record, err) < 0)
        return -1;
    pthread_mutex_lock(&state->lock);
    state->result->outcomes[counted_outcome(record, state->base.faults.count)]++;
    note_doubt(state->result, record);
    AUTO_FREE char *detail = xformat("kinds of failure: %zu", state->result->group_count);
    progress_update(&sweeping->progress, ++state->result->trials, detail);
    pthread_mutex_unlock(&state->lock);
    return 0;
}

static void sweeping_free(struct sweeping *sweeping)
{
    progress_clear(&sweeping->progress);
    runner_free(&sweeping->state.runner);
}

int sweep_run(const struct sweep *sweep, struct sweep_result *result, struct error *err)
{
    int64_t started = clock_now();
    CLEANUP(sweeping_free)
    struct sweeping sweeping = {
        .state = {.base = *sweep->spec,
                  .deadline = sweep->budget ? started + sweep->budget : INT64_MAX,
                  .lock = PTHREAD_MUTEX_INITIALIZER,
                  .result = result},
        .plans = {sweep, result->calls}};
    struct spec *base = &sweeping.state.base;
    base->check = base->quiet = true;
    if (runner_start(&sweeping.state.runner, sweep->jobs, base, err) < 0 ||
        run_clean(&sweeping, err) < 0)
        return -1;
    /* A subject that spins seems to make progress, and would otherwise hold the sweep up. */
    int64_t ample = (int64_t)(result->clean->seconds * 20 + 60) * SECOND + 3 * base->stall;
    if (base->timeout == spec_defaults().timeout && ample < base->timeout)
        base->timeout = ample;

    sweeping.progress = progress_start("sweep", result->planned);
    if (pool_run(&sweeping.state.runner.pool, (size_t)result->planned, try_plan, &sweeping, err) <
        0)
        result->stopped = xstrdup(err->message);
    result->seconds = to_seconds(clock_now() - started);
    return 0;
}
