#include "aid/monitor/series.h"
#include "base/tests/unit.h"

#include <math.h>

enum {
    LEAST = 32
};

/* `shape` is given the part of the run that has passed. */
static bool grows(double (*shape)(double), int count)
{
    struct series series = {0};
    for (int i = 0; i < count; i++)
        series_add(&series, i, 500 + shape((double)i / count));
    return series_trend(&series, LEAST).grows;
}

static double leak(double part)
{
    return 100 * part;
}

static double noisy_leak(double part)
{
    return 300 * part + 8 * sin(part * 997);
}

static double late_leak(double part)
{
    return 1000 * fmax(part - 0.7, 0);
}

static double small_leak(double part)
{
    return 20 * part;
}

static double cache(double part)
{
    return 1000 * fmin(part, 0.85);
}

static double warm_up(double part)
{
    return 1000 * (1 - exp(-6 * part));
}

static double step(double part)
{
    return part < 0.8 ? 0 : 1000;
}

static double sawtooth(double part)
{
    return 1000 * fmod(part * 3.999, 1);
}

static double noise(double part)
{
    return 200 * sin(part * 997);
}

static void steady_growth_is_found(void **state)
{
    (void)state;
    for (int count = 16; count < 2000000; count *= 5) {
        assert_true(grows(leak, count));
        assert_true(grows(noisy_leak, count));
        assert_true(count < 80 || grows(late_leak, count));
    }
}

static void other_shapes_are_no_growth(void **state)
{
    (void)state;
    double (*const shapes[])(double) = {small_leak, cache, warm_up, step, sawtooth, noise};
    for (int count = 20; count < 2000000; count *= 5) {
        for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
            if (grows(shapes[i], count))
                fail_msg("shape %zu grows in %d points", i, count);
        }
    }
}

static void a_few_points_show_nothing(void **state)
{
    (void)state;
    for (int count = 0; count < 10; count++)
        assert_false(grows(leak, count));
}

static void a_long_run_keeps_its_ends_and_its_peak(void **state)
{
    (void)state;
    struct series series = {0};
    for (int i = 0; i <= 1000000; i++)
        series_add(&series, i, i == 123456 ? 99 : 1);
    float peak = 0;
    for (size_t i = 0; i < series.count; i++)
        peak = fmaxf(peak, series.points[i].value);
    assert_in_range(series.count, SERIES_POINTS / 2, SERIES_POINTS);
    assert_true(peak == 99);
    assert_true(series.points[0].seconds < 20000);
    assert_true(series.points[series.count - 1].seconds == 1000000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(steady_growth_is_found),
        cmocka_unit_test(other_shapes_are_no_growth),
        cmocka_unit_test(a_few_points_show_nothing),
        cmocka_unit_test(a_long_run_keeps_its_ends_and_its_peak),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
