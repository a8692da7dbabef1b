#include "base/tests/unit.h"
#include "lab/bench/timings.h"

#include <math.h>

#define assert_near(actual, expected) assert_true(fabs((actual) - (expected)) < 1e-9)

static double figure(const json_t *row, const char *measure, const char *member)
{
    return json_get_number(json_object_get(row, measure), member);
}

static void add(struct timings *timings, const char *answer, size_t warm_up)
{
    AUTO_JSON json_t *parsed = json_loads(answer, 0, NULL);
    timings_add(timings, parsed, warm_up);
}

static void warm_up_counts_for_cpu_and_first_batch_alone(void **state)
{
    (void)state;
    CLEANUP(timings_free) struct timings timings = {0};
    add(&timings, "{\"cpu_s\": 7, \"batches\": [[5, 10], [9, 10], [10, 10], [13, 5]]}", 2);
    AUTO_JSON json_t *row = timings_json(&timings, NULL);
    assert_near(figure(row, "images_per_s", "median"), 15.0 / 4);
    assert_near(figure(row, "cpu_s_per_image", "median"), 7.0 / 35);
    assert_near(figure(row, "first_batch_s", "median"), 5);
    assert_near(figure(row, "batch_latency_s", "p50"), 2);
    assert_near(figure(row, "batch_latency_s", "max"), 3);
    assert_true(json_is_null(json_object_get(row, "ratio")));
}

static void ratios_are_taken_within_each_round(void **state)
{
    (void)state;
    CLEANUP(timings_free) struct timings fast = {0}, slow = {0};
    add(&fast, "{\"batches\": [[0, 1], [1, 1]]}", 1);
    add(&slow, "{\"batches\": [[0, 1], [3, 1]]}", 1);
    add(&fast, "{\"batches\": [[0, 1], [10, 1]]}", 1);
    add(&slow, "{\"batches\": [[0, 1], [30, 1]]}", 1);
    AUTO_JSON json_t *row = timings_json(&slow, &fast);
    assert_near(figure(row, "ratio", "low"), 3);
    assert_near(figure(row, "ratio", "high"), 3);
}

static void p99_leaves_out_the_slowest_hundredth(void **state)
{
    (void)state;
    CLEANUP(timings_free) struct timings timings = {0};
    for (int seconds = 200; seconds > 0; seconds--) {
        AUTO_FREE char *answer = xformat("{\"batches\": [[0, 1], [%d, 1]]}", seconds);
        add(&timings, answer, 1);
    }
    AUTO_JSON json_t *row = timings_json(&timings, NULL);
    assert_near(figure(row, "batch_latency_s", "p99"), 198);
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
        AUTO_JSON json_t *estimate = timings_estimate(&values);
        free(values.items);
        assert_near(json_get_number(estimate, "low"), cases[i].low);
        assert_near(json_get_number(estimate, "high"), cases[i].high);
        assert_near(json_get_number(estimate, "confidence"), cases[i].confidence);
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
