/* The gate's error rates, on simulated runs with a look after every round. */
#include "base/random.h"
#include "base/tests/unit.h"
#include "base/units.h"
#include "reports/costs.h"

#include <math.h>

static struct record *make_run(double seconds, int64_t samples, int64_t shm)
{
    struct record *record = record_new();
    record->seconds = seconds;
    record->samples.delivered = samples;
    record->shm_peak_bytes = shm;
    return record;
}

static struct costs make_costs(void)
{
    return (struct costs){.min_effect = 0.04, .min_memory_effect = 0.1};
}

/* Skewed, with outliers, and with a neighbour that slows the second run of each pair. */
static double noise(uint64_t *random, bool second)
{
    double spike = random_unit(random) < 0.05 ? 5 : 1;
    return spike * (second ? 1.05 : 1) * (1 - 0.1 * log(1 - random_unit(random)));
}

static enum cost_verdict simulate(uint64_t seed, double slowdown)
{
    CLEANUP(costs_free) struct costs costs = make_costs();
    while (costs_verdict(&costs) == COST_UNSURE && costs.rounds < 300) {
        bool old_is_second = random_below(&seed, 2);
        AUTO_RECORD struct record *old = make_run(noise(&seed, old_is_second), 0, 0);
        AUTO_RECORD struct record *new =
            make_run((1 + slowdown) * noise(&seed, !old_is_second), 0, 0);
        costs_add(&costs, old, new);
    }
    return costs_verdict(&costs);
}

static int count_in_200(double slowdown, enum cost_verdict verdict)
{
    int count = 0;
    for (uint64_t i = 0; i < 200; i++)
        count += simulate(random_derive(1, i), slowdown) == verdict;
    return count;
}

static void noise_passes_and_a_tenth_more_fails(void **state)
{
    (void)state;
    assert_in_range(count_in_200(0, COST_NO_WORSE), 198, 200);
    assert_in_range(count_in_200(0.1, COST_WORSE), 195, 200);
}

static void the_risks_hold_at_their_limits(void **state)
{
    (void)state;
    assert_in_range(count_in_200(0.04, COST_WORSE), 0, 2);
    assert_in_range(count_in_200(0.08, COST_NO_WORSE), 0, 5);
}

static void bounds_are_infinite_at_first_and_then_close_in(void **state)
{
    (void)state;
    struct values differences = {0};
    values_add(&differences, 0.2);
    assert_true(isinf(pairs_lower_bound(&differences, 0.01)));
    assert_true(isinf(pairs_upper_bound(&differences, 0.01)));
    uint64_t random = 1;
    while (differences.count < 400)
        values_add(&differences, 0.1 + 0.2 * random_unit(&random));
    assert_in_range(1000 * pairs_lower_bound(&differences, 0.01), 180, 200);
    assert_in_range(1000 * pairs_upper_bound(&differences, 0.01), 200, 220);
    free(differences.items);
}

/* Takes both records. */
static enum cost_verdict repeat(struct record *old, struct record *new, unsigned ignored)
{
    CLEANUP(costs_free) struct costs costs = make_costs();
    costs.ignored = ignored;
    while (costs.rounds < 20)
        costs_add(&costs, old, new);
    record_free(old);
    record_free(new);
    return costs_verdict(&costs);
}

static void time_counts_for_each_sample(void **state)
{
    (void)state;
    assert_int_equal(repeat(make_run(60, 1000, 0), make_run(60, 800, 0), 1U << MEASURE_SAMPLES),
                     COST_WORSE);
    assert_int_equal(repeat(make_run(1, 100, 0), make_run(2, 200, 0), 0), COST_NO_WORSE);
}

static void doing_less_is_no_gain(void **state)
{
    (void)state;
    assert_int_equal(repeat(make_run(2, 200, 0), make_run(1, 100, 0), 0), COST_WORSE);
    assert_int_equal(repeat(make_run(2, 200, 0), make_run(1, 0, 0), 0), COST_WORSE);
    assert_int_equal(repeat(make_run(2, 200, 0), make_run(2, 200, 0), 0), COST_NO_WORSE);
}

static void shm_may_grow_from_nothing_by_a_page_only(void **state)
{
    (void)state;
    assert_int_equal(repeat(make_run(1, 0, 0), make_run(1, 0, 4096), 0), COST_NO_WORSE);
    assert_int_equal(repeat(make_run(1, 0, 0), make_run(1, 0, MIB), 0), COST_WORSE);
    assert_int_equal(repeat(make_run(1, 0, 0), make_run(1, 0, MIB), 1U << MEASURE_SHM),
                     COST_NO_WORSE);
}

static void runs_that_competed_show_nothing(void **state)
{
    (void)state;
    for (int slowdown = 1; slowdown <= 3; slowdown += 2) {
        struct record *new = make_run(slowdown, 8, 0);
        new->competed = true;
        assert_int_equal(repeat(make_run(1, 8, 0), new, 0), COST_UNSURE);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(runs_that_competed_show_nothing),
        cmocka_unit_test(noise_passes_and_a_tenth_more_fails),
        cmocka_unit_test(the_risks_hold_at_their_limits),
        cmocka_unit_test(bounds_are_infinite_at_first_and_then_close_in),
        cmocka_unit_test(time_counts_for_each_sample),
        cmocka_unit_test(doing_less_is_no_gain),
        cmocka_unit_test(shm_may_grow_from_nothing_by_a_page_only),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
