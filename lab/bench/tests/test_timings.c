#include "base/tests/unit.h"
#include "lab/bench/timings.h"

#include <math.h>

#define assert_near(actual, expected) assert_true(fabs((actual) - (expected)) < 1e-9)

/* An epoch of two batches of one sample, the second of which takes so long. */
static void add_round(struct timings *timings, double seconds)
{
    struct epoch_times epoch = {
        {(double[]){0, seconds}, 2}, {(double[]){1, 1}, 2}, .cpu_seconds = 0};
    timings_add(timings, &epoch, 1);
}

static void warm_up_counts_for_cpu_and_first_batch_alone(void **state)
{
    (void)state;
    CLEANUP(timings_free) struct timings timings = {0};
    struct epoch_times epoch = {
        {(double[]){5, 9, 10, 13}, 4}, {(double[]){10, 10, 10, 5}, 4}, .cpu_seconds = 7};
    timings_add(&timings, &epoch, 2);
    assert_near(timings.rates.items[0], 15.0 / 4);
    assert_near(timings.cpu_per_image.items[0], 7.0 / 35);
    assert_near(timings.first_batches.items[0], 5);
    assert_near(percentiles_of(&timings.latencies).p50, 2);
    assert_near(percentiles_of(&timings.latencies).max, 3);
}

static void ratios_are_taken_within_each_round(void **state)
{
    (void)state;
    CLEANUP(timings_free) struct timings fast = {0}, slow = {0};
    add_round(&fast, 1);
    add_round(&slow, 3);
    add_round(&fast, 10);
    add_round(&slow, 30);
    timings_compare(&slow, &fast);
    assert_near(estimate_of(&slow.ratios).low, 3);
    assert_near(estimate_of(&slow.ratios).high, 3);
}

static void p99_leaves_out_the_slowest_hundredth(void **state)
{
    (void)state;
    CLEANUP(timings_free) struct timings timings = {0};
    for (int seconds = 200; seconds > 0; seconds--)
        add_round(&timings, seconds);
    assert_near(percentiles_of(&timings.latencies).p99, 198);
}

static void intervals_are_those_of_the_sign_test(void **state)
{
    (void)state;
    static const struct {
        int count;
        double low, high, confidence;
    } cases[] = {{1, 1, 1, 0}, {3, 1, 3, 0.75}, {5, 1, 5, 0.9375}, {8, 2, 7, 1 - 18.0 / 256}};
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        struct values values = {0};
        for (int value = cases[i].count; value > 0; value--)
            values_add(&values, value);
        struct estimate estimate = estimate_of(&values);
        free(values.items);
        assert_near(estimate.low, cases[i].low);
        assert_near(estimate.high, cases[i].high);
        assert_near(estimate.confidence, cases[i].confidence);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(warm_up_counts_for_cpu_and_first_batch_alone),
        cmocka_unit_test(ratios_are_taken_within_each_round),
        cmocka_unit_test(p99_leaves_out_the_slowest_hundredth),
        cmocka_unit_test(intervals_are_those_of_the_sign_test),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
