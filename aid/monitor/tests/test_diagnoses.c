/* The diagnoses on made-up histories, where no load on the machine can move a figure. */
#include "aid/monitor/disturbance.h"
#include "aid/monitor/failure.h"
#include "aid/monitor/growth.h"
#include "aid/monitor/ranks.h"
#include "aid/monitor/slowness.h"
#include "base/tests/unit.h"

#include <sys/wait.h>

enum {
    RANK_PID = 100,
    WORKER_PID = 101
};

static struct history history;
static struct rank rank;
static struct member trainer, worker;
static struct finding finding;

/* 100 s, in which two workers made 1,000 batches and the loop waited for 1 s. */
static int make_sound_job(void **state)
{
    (void)state;
    finding_free(&finding);
    rank = (struct rank){RANK_PID, -1, .loader_count = 1, .fetchers = 2, .fetches = 1000};
    rank.loaders[0] = (struct slot){.batches = 1000, .last_at = 101 * SECOND};
    rank.loaders[0].loader =
        (struct loader_slot){.workers = 2, .epochs = 1, .first_at = SECOND, .waited = SECOND};
    rank.sums = (struct fetching){.samples = 8000, .busy = 50 * SECOND, .computing = 50 * SECOND};
    trainer = (struct member){RANK_PID, .rank = RANK_PID, .role = ROLE_RANK};
    worker = (struct member){WORKER_PID, RANK_PID, RANK_PID, .role = ROLE_WORKER};
    history =
        (struct history){RANK_PID,          .now = 101 * SECOND,    .members = {&trainer, &worker},
                         .member_count = 2, .ranks = {&rank},       .rank_count = 1,
                         .cpus = 16,        .memory_available = GIB};
    return 0;
}

static void assert_pace(const char *cause, const char *bottleneck)
{
    finding_free(&finding);
    finding = slowness_find(&history);
    assert_string_equal(finding.cause, cause);
    assert_string_equal(finding.bottleneck ? finding.bottleneck : "", bottleneck);
}

static void make_it_wait(int64_t computing, int64_t queued)
{
    rank.loaders[0].loader.waited = 80 * SECOND;
    rank.sums.busy = 200 * SECOND;
    rank.sums.computing = computing * SECOND;
    rank.sums.queued = queued * SECOND;
}

static void each_bottleneck_is_told_from_the_others(void **state)
{
    (void)state;
    assert_pace("none", "model");
    make_it_wait(20, 0);
    assert_pace("slow-storage-stall", "storage");
    make_it_wait(190, 0);
    assert_pace("slow-loader", "workers");
    history.cpus = 2;
    assert_pace("slow-loader", "cpu");
    make_it_wait(80, 120);
    assert_pace("slow-loader", "cpus");
    make_it_wait(20, 0);
    history.cgroup.throttled = 80 * SECOND;
    assert_pace("slow-loader", "cpus");
    rank.sums = (struct fetching){.samples = 8000, .busy = 4 * SECOND, .computing = 4 * SECOND};
    assert_pace("slow-loader", "hand-over");
    rank.loaders[0].loader.waited = SECOND;
    rank.loaders[0].loader.starting = 60 * SECOND;
    rank.loaders[0].loader.epochs = 20;
    assert_pace("worker-startup-cost", "start-up");
    /* On a busy machine that is so only if the workers are started anew. */
    trainer.vitals.cpu_wait = 60 * SECOND;
    assert_pace("unknown", "");
    rank.fetchers = 40;
    assert_pace("worker-startup-cost", "start-up");
}

static void workers_on_one_cpu_are_blamed_only_if_there_are_others(void **state)
{
    (void)state;
    static struct member second;
    worker.fetcher.fetcher.cpu_count = 1;
    second = worker;
    history.members[history.member_count++] = &second;
    history.cpus_at_start = 16;
    assert_pace("none", "model");
    make_it_wait(100, 100);
    assert_pace("cpu-affinity", "cpus");
    second.fetcher.fetcher.first_cpu = 1;
    assert_pace("slow-loader", "cpus");
    second = worker;
    history.cpus_at_start = 1;
    assert_pace("slow-loader", "cpus");
    history.cpus_at_start = 16;
    make_it_wait(20, 0);
    assert_pace("slow-storage-stall", "storage");
}

static void workers_that_pile_up_over_epochs_are_a_leak(void **state)
{
    (void)state;
    for (int second = 1; second <= 100; second++) {
        int epochs = second / 10 + 1;
        series_add(&history.workers, second, 2 * epochs);
    }
    assert_null(growth_find(&history).cause);
    rank.loaders[0].loader.epochs = 11;
    finding = growth_find(&history);
    assert_string_equal(finding.cause, "worker-leak");
    history.workers = (struct series){0};
    for (int second = 1; second <= 100; second++)
        series_add(&history.workers, second, second < 20 ? 2 * second : 40);
    assert_null(growth_find(&history).cause);
}

static void slow_samples_count_only_if_training_waited_for_them(void **state)
{
    (void)state;
    rank.sums.slow_samples = 3;
    rank.sums.slow_time = rank.sums.slow_blocked = 12 * SECOND;
    assert_pace("none", "model");
    rank.loaders[0].loader.waited = rank.loaders[0].loader.long_waited = 11 * SECOND;
    assert_pace("slow-storage-stall", "samples");
    rank.sums.slow_blocked = 0;
    assert_pace("slow-loader", "samples");
    /* Both workers open something on their first sample. */
    rank.sums.slow_samples = rank.slow_firsts = 2;
    rank.sums.slow_first = 12 * SECOND;
    assert_pace("none", "model");
}

static void a_thread_that_prefetches_may_wait(void **state)
{
    (void)state;
    make_it_wait(20, 0);
    rank.loaders[0].loader.is_in_background = true;
    assert_pace("unknown", "");
    assert_contains(finding.evidence.items[0], "A background thread");
    rank.loaders[0].loader.waited = 100 * SECOND;
    assert_pace("unknown", "");
    /* Training cannot have waited longer than that thread did. */
    rank.loaders[0].loader.waited = SECOND;
    assert_pace("none", "model");
}

/* One worker computes for so long, and the loop waits 96% of that time. */
static void starve(int64_t batches, int64_t span)
{
    rank.loaders[0].batches = rank.fetches = batches;
    rank.loaders[0].last_at = SECOND + span;
    rank.loaders[0].loader.workers = rank.fetchers = 1;
    rank.loaders[0].loader.waited = span * 96 / 100;
    rank.sums = (struct fetching){.samples = batches, .busy = span, .computing = span};
}

static void a_short_job_that_starves_is_not_cleared(void **state)
{
    (void)state;
    starve(30, 2400 * MILLISECOND);
    assert_pace("slow-loader", "workers");
    starve(8, 2400 * MILLISECOND);
    assert_pace("unknown", "");
    assert_contains(finding.title, "run it longer");
    starve(30, 100 * MILLISECOND);
    assert_pace("none", "");
    /* A busy machine stretches the same little work. */
    starve(30, 2 * SECOND);
    rank.sums.computing = 100 * MILLISECOND;
    rank.sums.queued = 1900 * MILLISECOND;
    assert_pace("none", "");
    starve(30, 6 * SECOND);
    rank.sums.computing = 100 * MILLISECOND;
    rank.sums.queued = 5900 * MILLISECOND;
    assert_pace("unknown", "");
    assert_contains(finding.title, "the CPUs were busy");
    assert_contains(finding.evidence.items[1], "98% of its time waiting for a CPU");
    /* A worker that is never idle, and whose wait for a CPU was seen only in part. */
    starve(30, 30 * SECOND);
    rank.sums.computing = SECOND;
    rank.sums.queued = 20 * SECOND;
    assert_pace("unknown", "");
    /* Samples that cannot be seen, after a start that waited long for a CPU. */
    starve(25, 5 * SECOND);
    rank.sums = (struct fetching){0};
    rank.fetchers = 0;
    trainer.vitals.cpu_wait = 10 * SECOND;
    rank.first_use = (struct usage){.at = SECOND};
    rank.last_use = (struct usage){.at = 6 * SECOND, .cpu_time = SECOND};
    assert_pace("none", "");
    rank.last_use.cpu_time = 50 * MILLISECOND;
    assert_pace("slow-loader", "loader");
    rank.loaders[0] = (struct slot){.since = SECOND};
    assert_pace("unknown", "");
}

static void a_pause_does_not_clear_a_job_that_waits(void **state)
{
    (void)state;
    history.paused_at = 50 * SECOND;
    assert_pace("none", "");
    make_it_wait(200, 0);
    assert_pace("unknown", "");
    /* The pause itself fell in a wait for a batch. */
    rank.loaders[0].loader.longest_wait = 79 * SECOND;
    assert_pace("none", "");
}

static void where_the_call_is_hidden_few_waits_take_a_signal(void **state)
{
    (void)state;
    struct wait wait = {WORKER_PID, .thread = {.pid = WORKER_PID, .state = 'S'}};
    static const char *const unsure[] = {"", "do_sys_poll", "hrtimer_nanosleep", "futex_wait"};
    for (size_t i = 0; i < ARRAY_LENGTH(unsure); i++) {
        snprintf(wait.kernel_function, sizeof wait.kernel_function, "%s", unsure[i]);
        assert_false(wait_survives_signal(&worker, &wait));
    }
    worker.feeders[0] = WORKER_PID;
    assert_true(wait_survives_signal(&worker, &wait));
    wait.thread.state = 'R';
    assert_false(wait_survives_signal(&worker, &wait));
    wait = (struct wait){RANK_PID, {.pid = RANK_PID, .state = 'S'}, .kernel_function = "pipe_read"};
    assert_true(wait_survives_signal(&trainer, &wait));
}

static void growth_comes_with_its_time_left(void **state)
{
    (void)state;
    for (int second = 0; second < 100; second++)
        series_add(&worker.memory, second, (double)(second * MIB));
    /* Until it has made a batch, that is its start-up. */
    assert_null(growth_find(&history).cause);
    worker.fetcher = (struct slot){WORKER_PID, .fetcher.point_count = 1};
    finding = growth_find(&history);
    assert_string_equal(finding.cause, "worker-oom");
    assert_in_range(finding.seconds_left, 1020, 1028);
    trainer.descriptor_limit = 1024;
    for (int second = 0; second < 100; second++)
        series_add(&trainer.descriptors, second, second * 5);
    finding_free(&finding);
    finding = growth_find(&history);
    assert_string_equal(finding.cause, "fd-exhausted");
    assert_in_range(finding.seconds_left, 100, 110);
    /* Neither would meet its limit for days. */
    trainer.descriptor_limit = 1 << 30;
    history.memory_available = 1024 * GIB;
    finding_free(&finding);
    finding = growth_find(&history);
    assert_null(finding.cause);
}

static struct incident *kill_worker(int number)
{
    history.incidents[0] = (struct incident){
        100 * SECOND,      WORKER_PID,           RANK_PID,        ROLE_WORKER, .batches = 1000,
        .who = "worker 0", .sample = "sample 7", .status = number};
    history.incident_count = 1;
    return history.incidents;
}

static void assert_failure(const char *cause, enum confidence confidence)
{
    finding_free(&finding);
    finding = failure_find(&history, NULL, true);
    assert_string_equal(finding.cause, cause);
    assert_int_equal(finding.confidence, confidence);
}

static void a_kill_is_for_want_of_memory_only_if_the_kernel_says_so(void **state)
{
    (void)state;
    struct incident *death = kill_worker(SIGKILL);
    assert_failure("unknown", CONFIDENCE_LOW);
    death->oom_kills = 1;
    assert_failure("worker-oom", CONFIDENCE_HIGH);
    assert_contains(finding.evidence.items[0], "Worker 0 was killed by SIGKILL");
    assert_contains(finding.evidence.items[0], "on sample 7");
}

static void a_death_comes_before_the_connection_that_it_broke(void **state)
{
    (void)state;
    history.incidents[1] = *kill_worker(SIGKILL);
    history.incidents[0] =
        (struct incident){99 * SECOND,      RANK_PID,
                          RANK_PID,         ROLE_RANK,
                          .batches = 1000,  .who = "training",
                          .sample = "",     .where = "loader",
                          .moved_file = "", .error = "ConnectionResetError: reset"};
    history.incident_count = 2;
    assert_failure("unknown", CONFIDENCE_LOW);
    assert_contains(finding.evidence.items[0], "Worker 0 was killed");
    history.incidents[0].error = "KeyError: 3";
    assert_failure("unknown", CONFIDENCE_LOW);
    assert_contains(finding.evidence.items[0], "KeyError");
}

static void a_bus_error_goes_by_how_full_shm_was(void **state)
{
    (void)state;
    kill_worker(SIGBUS);
    history.shm = (struct shm){.size = 64 * MIB, .peak = 63 * MIB, .names_seen = 1};
    assert_failure("shm-exhausted", CONFIDENCE_HIGH);
    history.shm.peak = 20 * MIB;
    assert_failure("worker-crash", CONFIDENCE_MEDIUM);
    history.incidents[0].sample = "";
    assert_failure("shm-exhausted", CONFIDENCE_MEDIUM);
    history.shm.size = 64 * GIB;
    assert_failure("worker-crash", CONFIDENCE_MEDIUM);
}

static void a_death_long_survived_is_not_the_cause(void **state)
{
    (void)state;
    kill_worker(SIGSEGV)->batches = 100;
    finding = failure_find(&history, NULL, true);
    assert_null(finding.cause);
}

static void the_rank_that_is_waited_for_is_named(void **state)
{
    (void)state;
    struct rank_view items[] = {{0, 9, POSITION_STEP, .is_in_collective = true},
                                {1, 9, POSITION_STEP, .is_in_collective = false},
                                {2, 9, POSITION_STEP, .is_in_collective = true}};
    struct rank_views views = {items, 3};
    ranks_say_who_waits(&views, &finding.evidence);
    assert_contains(finding.evidence.items[0], "wait for rank 1, not in a collective");
    assert_false(ranks_find_uneven(&views, &finding));
    items[2].position = POSITION_LOADER;
    ranks_say_who_waits(&views, &finding.evidence);
    assert_contains(finding.evidence.items[2], "wait for rank 2, still in the loader");
    /* To be done with as many batches is only to be ahead. */
    items[2] = (struct rank_view){2, 9, POSITION_PAST_EPOCH, .has_run_out = true};
    assert_false(ranks_find_uneven(&views, &finding));
    items[2].batches = 8;
    assert_true(ranks_find_uneven(&views, &finding));
    assert_string_equal(finding.cause, "uneven-ranks");
}

#define TEST(name) cmocka_unit_test_setup(name, make_sound_job)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(each_bottleneck_is_told_from_the_others),
        TEST(workers_on_one_cpu_are_blamed_only_if_there_are_others),
        TEST(workers_that_pile_up_over_epochs_are_a_leak),
        TEST(slow_samples_count_only_if_training_waited_for_them),
        TEST(a_thread_that_prefetches_may_wait),
        TEST(a_short_job_that_starves_is_not_cleared),
        TEST(a_pause_does_not_clear_a_job_that_waits),
        TEST(where_the_call_is_hidden_few_waits_take_a_signal),
        TEST(growth_comes_with_its_time_left),
        TEST(a_kill_is_for_want_of_memory_only_if_the_kernel_says_so),
        TEST(a_death_comes_before_the_connection_that_it_broke),
        TEST(a_bus_error_goes_by_how_full_shm_was),
        TEST(a_death_long_survived_is_not_the_cause),
        TEST(the_rank_that_is_waited_for_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
