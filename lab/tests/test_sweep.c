/* A sweep over a runner that starts no process. It stands in for lab/run/runner.c at link time, and
 * so can give what no real subject gives on demand: warm starts, wobbling counts and free hangs. */
#include "base/clock.h"
#include "base/progress.h"
#include "base/tests/unit.h"
#include "lab/run/runner.h"
#include "lab/sweep/schedule.h"

#include <stdatomic.h>

static struct subject {
    int64_t reads, after_begin, after_batch, lazy_reads; /* a warm run lacks the last */
    enum outcome (*outcome)(const struct fault *fault, bool warm);
    atomic_int cold_runs, warm_runs;
} subject;

static pthread_mutex_t tried_lock = PTHREAD_MUTEX_INITIALIZER;
static struct strings tried;

int runner_start(struct runner *runner, int64_t jobs, const struct spec *common, struct error *err)
{
    (void)common, (void)err;
    runner->pool = pool_make(jobs);
    return 0;
}

void runner_free(struct runner *runner)
{
    (void)runner;
}

static int64_t matching_calls(const struct fault *fault, bool warm)
{
    if (fault->point != POINT_READ)
        return 0;
    return fault->after_batches ? subject.after_batch
           : fault->after_begin ? subject.after_begin - warm * subject.lazy_reads
                                : subject.reads;
}

struct record *runner_run(struct runner *runner, const struct spec *spec, struct error *err)
{
    (void)runner, (void)err;
    struct record *record = record_new();
    record->started_warm = spec->may_start_warm && !spec->is_cold_replay;
    record->outcome = OUTCOME_NOT_FIRED;
    record->checked = CHECKED_DIGESTS;
    record->batches = 4;
    ++*(record->started_warm ? &subject.warm_runs : &subject.cold_runs);
    AUTO_FAULTS struct faults faults = spec_faults(spec);
    for (size_t i = 0; i < faults.count; i++) {
        struct record_fault *fault = record_add_fault(record, spec->faults.items[i]);
        fault->calls = matching_calls(&faults.items[i], record->started_warm);
        if (!(fault->fired = faults.items[i].first <= fault->calls))
            continue;
        record->outcome = subject.outcome(&faults.items[i], record->started_warm);
        pthread_mutex_lock(&tried_lock);
        strings_add(&tried, fault->spec);
        pthread_mutex_unlock(&tried_lock);
    }
    record_set_text(&record->summary, "%s", record->started_warm ? "warm" : "cold");
    return record;
}

#define OUTCOME_BY(name, expression)                               \
    static enum outcome name(const struct fault *fault, bool warm) \
    {                                                              \
        (void)fault, (void)warm;                                   \
        return expression;                                         \
    }
OUTCOME_BY(is_honest, OUTCOME_ERROR)
OUTCOME_BY(hangs, OUTCOME_HANG)
OUTCOME_BY(hangs_when_warm, warm ? OUTCOME_HANG : OUTCOME_ERROR)
OUTCOME_BY(is_unclear_when_warm, warm ? OUTCOME_INCONCLUSIVE : OUTCOME_ERROR)
OUTCOME_BY(needs_persistence_when_cold,
           fault->last > fault->first || (warm && subject.warm_runs > 3) ? OUTCOME_HANG
                                                                         : OUTCOME_ERROR)
OUTCOME_BY(loses_call_six, fault_selects_call(fault, 6) ? OUTCOME_CORRUPT : OUTCOME_OK)

static struct sweep_result run(struct sweep sweep)
{
    AUTO_SPEC struct spec spec = spec_defaults();
    sweep.spec = &spec;
    sweep.points = POINT_BIT(POINT_READ);
    sweep.jobs = sweep.jobs ? sweep.jobs : 1;
    struct error err;
    struct sweep_result result = {0};
    assert_int_equal(sweep_run(&sweep, &result, &err), 0);
    return result;
}

static int forget(void **state)
{
    (void)state;
    strings_free(&tried);
    tried = (struct strings){0};
    return 0;
}

static void later_calls_come_first_and_are_counted_warm(void **state)
{
    (void)state;
    subject = (struct subject){5, 4, 1, 2, .outcome = is_honest};
    AUTO_SWEEP_RESULT struct sweep_result result = run((struct sweep){0});
    AUTO_FREE char *order = strings_to_shell(&tried);
    assert_string_equal(order,
                        "read:error=EIO:when=1:after=batch1 read:error=EIO:when=1+:after=batch1 "
                        "read:error=EIO:when=1:after=begin read:error=EIO:when=1+:after=begin "
                        "read:error=EIO:when=1 read:error=EIO:when=1+");
    assert_int_equal(subject.cold_runs, 1);
    assert_int_equal(result.calls[POINT_READ], 5);
}

static void cold_never_starts_warm(void **state)
{
    (void)state;
    subject = (struct subject){5, 4, 1, .outcome = hangs};
    AUTO_SWEEP_RESULT struct sweep_result result = run((struct sweep){.cold = true});
    assert_int_equal(sweep_result_count(&result, FAILURE_CONFIRMED), 1);
    assert_int_equal(subject.warm_runs, 0);
}

static void a_hundred_hangs_cost_one_cold_replay(void **state)
{
    (void)state;
    subject = (struct subject){50, 50, 50, .outcome = hangs};
    AUTO_SWEEP_RESULT struct sweep_result result = run((struct sweep){.jobs = 8});
    assert_int_equal(result.group_count, 1);
    assert_int_equal(result.groups[0].count, 100);
    assert_int_equal(result.groups[0].kind, FAILURE_CONFIRMED);
    assert_string_equal(result.groups[0].record->summary, "cold");
    assert_string_equal(result.groups[0].record->faults.items[0].spec,
                        "read:error=EIO:when=1:after=batch1");
    assert_int_equal(tried.count, 101);
}

static void what_fails_only_warm_is_no_finding_and_no_pass(void **state)
{
    (void)state;
    subject = (struct subject){50, 50, 50, .outcome = hangs_when_warm};
    AUTO_SWEEP_RESULT struct sweep_result result = run((struct sweep){.jobs = 8});
    assert_int_equal(result.group_count, 1);
    assert_int_equal(result.groups[0].count, 100);
    assert_int_equal(result.groups[0].kind, FAILURE_UNCONFIRMED);
    assert_true(sweep_result_is_in_doubt(&result));
    assert_in_range(subject.cold_runs, 2, 31);
}

static void a_shrunk_plan_must_fail_cold_too(void **state)
{
    (void)state;
    subject = (struct subject){1, 1, 1, .outcome = needs_persistence_when_cold};
    AUTO_SWEEP_RESULT struct sweep_result result = run((struct sweep){0});
    assert_int_equal(sweep_result_count(&result, FAILURE_CONFIRMED), 1);
    assert_string_equal(result.groups[0].record->summary, "cold");
    assert_string_equal(result.groups[0].record->faults.items[0].spec,
                        "read:error=EIO:when=1+:after=batch1");
}

static void what_is_unclear_warm_is_settled_cold(void **state)
{
    (void)state;
    subject = (struct subject){2, 2, 2, .outcome = is_unclear_when_warm};
    AUTO_SWEEP_RESULT struct sweep_result result = run((struct sweep){0});
    assert_int_equal(result.outcomes[OUTCOME_ERROR], 4);
    assert_false(sweep_result_is_in_doubt(&result));
}

static void a_range_shrinks_to_the_call_that_matters(void **state)
{
    (void)state;
    subject = (struct subject){9, 9, 9, .outcome = loses_call_six};
    AUTO_SWEEP_RESULT struct sweep_result result = run((struct sweep){.noise = 20});
    assert_true(result.group_count > 0);
    for (size_t i = 0; i < result.group_count; i++)
        assert_contains(result.groups[i].record->faults.items[0].spec, ":when=6:");
}

static void shards_whose_counts_differ_never_share_a_plan(void **state)
{
    (void)state;
    for (int64_t shard = 1; shard <= 3; shard++) {
        subject = (struct subject){20 + shard, 20 + shard, 20 + shard, .outcome = is_honest};
        size_t before = tried.count;
        AUTO_SWEEP_RESULT struct sweep_result result =
            run((struct sweep){.shard = shard, .shard_count = 3, .budget = 3600 * SECOND});
        assert_int_equal(result.phases[PHASE_BATCHES].planned, tried.count - before);
    }
    strings_sort(&tried);
    for (size_t i = 1; i < tried.count; i++)
        assert_string_not_equal(tried.items[i - 1], tried.items[i]);
    for (int call = 1; call <= 21; call++) {
        AUTO_FREE char *fault = xformat("read:error=EIO:when=%d:after=batch1", call);
        assert_true(strings_contain(&tried, fault));
    }
}

/* Each trial takes a second, by a clock of the test's own. Returns the first estimate that had ten
 * trials to go by. */
static int64_t play(int64_t batch_calls, int64_t budget, int64_t startup_limit, int64_t *started)
{
    AUTO_SPEC struct spec spec = spec_defaults();
    struct phase_result counts[PHASE_COUNT] = {
        [PHASE_BATCHES] = {{batch_calls}, 2 * batch_calls, .planned = 2 * batch_calls},
        [PHASE_NOISE] = {{1}, 5, .planned = 5},
        [PHASE_STARTUP] = {{50000}, 100000, .planned = 100000}};
    struct sweep sweep = {.spec = &spec};
    struct plans plans = {.sweep = &sweep, .counts = counts};
    struct schedule schedule = {
        .plans = &plans, .deadline = SECOND + budget, .startup_limit = startup_limit};
    int64_t estimate = 0;
    for (int64_t now = SECOND;; now += SECOND) {
        struct scheduled plan = {0};
        if (!schedule_next(&schedule, now, &plan))
            return estimate;
        started[plan.phase]++;
        strings_free(&plan.faults);
        estimate = now == 11 * SECOND ? schedule_time_left(&schedule, now) : estimate;
    }
}

static void each_phase_has_a_share_and_no_time_is_lost(void **state)
{
    (void)state;
    int64_t started[PHASE_COUNT] = {0};
    assert_int_equal(play(5000, 600 * SECOND, INT64_MAX, started), 590 * SECOND);
    assert_int_equal(started[PHASE_BATCHES], 400);
    assert_int_equal(started[PHASE_NOISE], 5);
    assert_int_equal(started[PHASE_STARTUP], 195);
}

static void start_up_keeps_to_its_limit(void **state)
{
    (void)state;
    int64_t started[PHASE_COUNT] = {0}, few[PHASE_COUNT] = {0};
    play(5000, 600 * SECOND, 60 * SECOND, started);
    assert_int_equal(started[PHASE_STARTUP], 60);
    assert_int_equal(started[PHASE_BATCHES], 535);
    assert_in_range(play(10, 600 * SECOND, 60 * SECOND, few), 70 * SECOND, 76 * SECOND);
    assert_int_equal(few[PHASE_STARTUP], 60);
}

static void the_time_left_is_rounded_up(void **state)
{
    (void)state;
    assert_string_equal(progress_time_left(0).text, "about 1 s left");
    assert_string_equal(progress_time_left(119 * SECOND).text, "about 119 s left");
    assert_string_equal(progress_time_left(121 * SECOND).text, "about 3 min left");
    assert_string_equal(progress_time_left(3 * (86400 * SECOND)).text, "about 3 days left");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(later_calls_come_first_and_are_counted_warm, forget),
        cmocka_unit_test_teardown(cold_never_starts_warm, forget),
        cmocka_unit_test_teardown(a_hundred_hangs_cost_one_cold_replay, forget),
        cmocka_unit_test_teardown(what_fails_only_warm_is_no_finding_and_no_pass, forget),
        cmocka_unit_test_teardown(a_shrunk_plan_must_fail_cold_too, forget),
        cmocka_unit_test_teardown(what_is_unclear_warm_is_settled_cold, forget),
        cmocka_unit_test_teardown(a_range_shrinks_to_the_call_that_matters, forget),
        cmocka_unit_test_teardown(shards_whose_counts_differ_never_share_a_plan, forget),
        cmocka_unit_test(each_phase_has_a_share_and_no_time_is_lost),
        cmocka_unit_test(start_up_keeps_to_its_limit),
        cmocka_unit_test(the_time_left_is_rounded_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
