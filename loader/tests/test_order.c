#include "base/cleanup.h"
#include "base/tests/unit.h"
#include "loader/order.h"

static struct order shuffled(uint64_t samples)
{
    return (struct order){.samples = samples, .batch_size = 4, .world_size = 1, .shuffle = true};
}

static struct position start_of(uint64_t epoch)
{
    return (struct position){.epoch = epoch};
}

static void ranks_share_each_sample_once(void **state)
{
    (void)state;
    static const uint64_t sizes[] = {1, 2, 3, 17, 255, 256, 257, 1025, 70000};
    for (size_t i = 0; i < ARRAY_LENGTH(sizes); i++) {
        for (uint64_t world = 1; world <= 5; world++) {
            AUTO_FREE char *seen = calloc(sizes[i], 1);
            struct order order = shuffled(sizes[i]);
            uint64_t pads = 0;
            for (order.world_size = world; order.rank < world; order.rank++) {
                for (uint64_t place = 0; place < order_places(&order); place++) {
                    uint64_t sample = order_sample(&order, start_of(3), place);
                    assert_true(sample < sizes[i]);
                    pads += order_is_pad(&order, start_of(3), place);
                    seen[sample] += !order_is_pad(&order, start_of(3), place);
                }
            }
            assert_int_equal(pads, (world - sizes[i] % world) % world);
            for (uint64_t sample = 0; sample < sizes[i]; sample++)
                assert_int_equal(seen[sample], 1);
        }
    }
}

static void every_order_of_a_few_is_as_likely(void **state)
{
    (void)state;
    enum {
        ORDERS = 120,
        EXPECTED = 100
    };
    struct order order = shuffled(5);
    int counts[5 * 5 * 5 * 5] = {0};
    for (uint64_t epoch = 0; epoch < ORDERS * EXPECTED; epoch++) {
        uint64_t code = 0;
        for (uint64_t place = 0; place < 4; place++)
            code = code * 5 + order_sample(&order, start_of(epoch), place);
        counts[code]++;
    }
    int orders = 0, squares = 0;
    for (size_t code = 0; code < ARRAY_LENGTH(counts); code++) {
        orders += counts[code] > 0;
        squares += counts[code] ? (counts[code] - EXPECTED) * (counts[code] - EXPECTED) : 0;
    }
    assert_int_equal(orders, ORDERS);
    assert_in_range(squares / EXPECTED, 77, 173); /* chi-squared, 119 degrees, 0.1% each side */
}

/* Class folders are sorted by class, so neighbours that stay together make one-class batches. */
static void neighbours_are_parted(void **state)
{
    (void)state;
    struct order order = shuffled(100000);
    int same_tenth = 0;
    for (uint64_t place = 1; place < order.samples; place++)
        same_tenth += order_sample(&order, start_of(0), place) / 10000 ==
                      order_sample(&order, start_of(0), place - 1) / 10000;
    assert_in_range(same_tenth, 9600, 10400);
}

static void drop_last_leaves_only_full_batches(void **state)
{
    (void)state;
    struct order order = {.samples = 23, .batch_size = 4, .world_size = 2, .rank = 1};
    assert_int_equal(order_batches(&order), 3);
    assert_int_equal(order_sample(&order, start_of(0), 11), 0);
    order.drop_last = true;
    assert_int_equal(order_batches(&order), 2);
    assert_int_equal(order_batch_size(&order, order_next(&order, start_of(0))), 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranks_share_each_sample_once),
        cmocka_unit_test(every_order_of_a_few_is_as_likely),
        cmocka_unit_test(neighbours_are_parted),
        cmocka_unit_test(drop_last_leaves_only_full_batches),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
