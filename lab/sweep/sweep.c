#include "lab/sweep/sweep.h"

#include "base/clock.h"
#include "base/numbers.h"
#include "base/progress.h"
#include "lab/sweep/failures.h"
#include "lab/sweep/schedule.h"

/* For a sweep with no options. Python's imports alone make enough calls for days of trials. */
#define USUAL_BUDGET (600 * SECOND)
#define USUAL_STARTUP_LIMIT (120 * SECOND)

/* What a task does: try a plan, or examine a suspect. */
struct job {
    struct job *next;
    struct scheduled plan;
    struct suspect *suspect;
};

struct sweeping {
    struct replayer replayer;
    struct plans plans;
    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t job_ended;
    struct sweep_result *result;
    struct schedule schedule;
    struct failures failures;
    struct job *running;
    bool has_failed;
    struct progress progress;
    int64_t trials;
};

static void note_doubt(struct sweep_result *result, const struct record *record)
{
    if (record->doubt && result->doubtful++ == 0)
        result->doubt = xstrdup(record->doubt);
}

/* The counters never fire, so `not-fired` is as well as it can go. */
static int run_clean(struct sweeping *sweeping, struct error *err)
{
    struct sweep_result *result = sweeping->result;
    AUTO_STRINGS struct strings counters = {0};
    plans_add_counters(&sweeping->plans, false, &counters);
    AUTO_RECORD struct record *clean = replay_try(&sweeping->replayer, &counters, TRY_FIRST, err);
    if (!clean)
        return -1;
    if (!outcome_is_finished(clean->outcome))
        return error_set(err,
                         clean->outcome == OUTCOME_UNSUPPORTED ? ERROR_UNSUPPORTED : ERROR_SYSTEM,
                         "a sweep needs a clean run first, and that was %s: %s",
                         outcome_names[clean->outcome], clean->summary);
    if (plans_take_counts(&sweeping->plans, clean, err) < 0)
        return -1;
    note_doubt(result, clean);
    strings_extend(&result->command, &clean->command);
    result->checked = clean->checked;
    memcpy(result->calls, sweeping->plans.all, sizeof result->calls);
    /* A subject that spins seems to make progress, and would otherwise hold the sweep up. */
    struct spec *base = &sweeping->replayer.base;
    int64_t ample = (int64_t)(clean->seconds * 20 + 60) * SECOND + 3 * base->stall;
    /* A client may rightly retry a server for minutes. */
    if (base->timeout == spec_defaults().timeout && ample < base->timeout && !base->sandbox.serve)
        base->timeout = ample;
    return 0;
}

/* Warm trials are aimed by the calls that a warm run makes. */
static int count_warm(struct sweeping *sweeping, struct error *err)
{
    AUTO_STRINGS struct strings counters = {0};
    plans_add_counters(&sweeping->plans, true, &counters);
    if (sweeping->replayer.cold || !counters.count)
        return 0;
    AUTO_RECORD struct record *warm = replay_try(&sweeping->replayer, &counters, TRY_WARM, err);
    if (!warm)
        return -1;
    if (warm->started_warm && outcome_is_finished(warm->outcome))
        plans_take_warm_counts(&sweeping->plans, warm);
    else if (warm->started_warm)
        sweeping->replayer.cold = true; /* or every trial would fail for that reason alone */
    return 0;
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

static int try_plan(struct sweeping *sweeping, const struct scheduled *plan, struct error *err)
{
    AUTO_RECORD struct record *record =
        replay_try(&sweeping->replayer, &plan->faults, TRY_WARM, err);
    if (!record || failures_take(&sweeping->failures, plan->place, record, err) < 0)
        return -1;
    enum outcome outcome = counted_outcome(record, sweeping->replayer.base.faults.count);
    struct sweep_result *result = sweeping->result;
    pthread_mutex_lock(&sweeping->lock);
    result->outcomes[outcome]++;
    result->phases[plan->phase].trials++;
    result->phases[plan->phase].not_fired += outcome == OUTCOME_NOT_FIRED;
    note_doubt(result, record);
    sweeping->trials++;
    pthread_mutex_unlock(&sweeping->lock);
    return 0;
}

static int64_t earliest_running_plan(const struct sweeping *sweeping)
{
    int64_t place = INT64_MAX;
    for (const struct job *job = sweeping->running; job; job = job->next)
        place = job->suspect ? place : lesser(place, job->plan.place);
    return place;
}

/* With the lock held. When the plans have run out, those that still run may yet bring suspects, so
 * it waits for them, and meanwhile leaves its CPU to others. */
static bool find_job(struct sweeping *sweeping, struct job *job)
{
    struct place idle = {.pool = &sweeping->replayer.runner.pool};
    while (!sweeping->has_failed) {
        job->suspect = failures_claim(&sweeping->failures, earliest_running_plan(sweeping));
        if (job->suspect || schedule_next(&sweeping->schedule, clock_now(), &job->plan))
            return true;
        if (!sweeping->running)
            break;
        pool_set_waiting(&idle, true);
        pthread_cond_wait(&sweeping->job_ended, &sweeping->lock);
        pool_set_waiting(&idle, false);
    }
    return false;
}

static void show_progress(struct sweeping *sweeping)
{
    AUTO_FREE char *detail =
        xformat("%s, in phase %s; kinds of failure: %zu",
                progress_time_left(schedule_time_left(&sweeping->schedule, clock_now())).text,
                phase_names[sweeping->schedule.phase], sweeping->result->group_count);
    progress_update(&sweeping->progress, sweeping->trials, detail);
}

static int work(void *context, size_t index, struct error *err)
{
    (void)index;
    struct sweeping *sweeping = context;
    struct job job = {0};
    pthread_mutex_lock(&sweeping->lock);
    if (!find_job(sweeping, &job)) {
        pthread_mutex_unlock(&sweeping->lock);
        return POOL_ENOUGH;
    }
    job.next = sweeping->running;
    sweeping->running = &job;
    pthread_mutex_unlock(&sweeping->lock);

    int result = job.suspect ? failures_examine(&sweeping->failures, job.suspect, err)
                             : try_plan(sweeping, &job.plan, err);
    strings_free(&job.plan.faults);

    pthread_mutex_lock(&sweeping->lock);
    struct job **link = &sweeping->running;
    while (*link != &job)
        link = &(*link)->next;
    *link = job.next;
    sweeping->has_failed |= result < 0;
    show_progress(sweeping);
    pthread_cond_broadcast(&sweeping->job_ended);
    pthread_mutex_unlock(&sweeping->lock);
    return result;
}

static void sweeping_free(struct sweeping *sweeping)
{
    progress_clear(&sweeping->progress);
    runner_free(&sweeping->replayer.runner);
}

static bool has_usual_budget(const struct sweep *sweep)
{
    return !sweep->budget && !sweep->points && !sweep->filters && !sweep->phases &&
           !sweep->random && !sweep->noise;
}

int sweep_run(const struct sweep *sweep, struct sweep_result *result, struct error *err)
{
    bool is_usual = result->had_usual_budget = has_usual_budget(sweep);
    int64_t started = clock_now(), budget = is_usual ? USUAL_BUDGET : sweep->budget;
    int64_t deadline = budget && budget < INT64_MAX - started ? started + budget : INT64_MAX;
    result->shard = sweep->shard;
    result->shards = sweep->shard_count;
    CLEANUP(sweeping_free)
    struct sweeping sweeping = {
        .replayer = {.base = *sweep->spec, .cold = sweep->cold, .deadline = deadline},
        .plans = {.sweep = sweep, .spreads = deadline != INT64_MAX, .counts = result->phases},
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .job_ended = PTHREAD_COND_INITIALIZER,
        .result = result,
        .schedule = {.plans = &sweeping.plans,
                     .deadline = deadline,
                     .startup_limit = is_usual ? USUAL_STARTUP_LIMIT : INT64_MAX},
        .failures = {&sweeping.replayer, result, &sweeping.lock, NULL}};
    struct spec *base = &sweeping.replayer.base;
    base->check = base->quiet = true;
    if (runner_start(&sweeping.replayer.runner, sweep->jobs, base, err) < 0 ||
        run_clean(&sweeping, err) < 0 || count_warm(&sweeping, err) < 0)
        return -1;

    int64_t planned = 0;
    for (int phase = 0; phase < PHASE_COUNT; phase++)
        planned += result->phases[phase].planned;
    sweeping.progress = progress_start("sweep", planned);
    if (pool_run(&sweeping.replayer.runner.pool, SIZE_MAX, work, &sweeping, err) < 0)
        result->stopped = xstrdup(err->message);
    failures_finish(&sweeping.failures);
    result->seconds = to_seconds(clock_now() - started);
    return 0;
}
