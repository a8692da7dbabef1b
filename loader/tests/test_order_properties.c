/* The sampler against a model that pads, deals and cuts real lists. */
#include "base/tests/property.h"
#include "loader/order.h"

enum {
    CASES = 400,
    MOST_SAMPLES = 1100,
    MOST_RANKS = 9,
};

struct list {
    int count;
    uint64_t samples[MOST_SAMPLES + MOST_RANKS];
    bool is_pad[MOST_SAMPLES + MOST_RANKS];
};

static void append(struct list *list, uint64_t sample, bool is_pad)
{
    list->samples[list->count] = sample;
    list->is_pad[list->count++] = is_pad;
}

/* The permutation changes its width at powers of four. */
static struct order any_order(void)
{
    int samples = one_in(3)   ? any_between(1, 12)
                  : one_in(3) ? (one_in(2) ? 256 : 1024) + any_between(-1, 1)
                              : any_between(1, MOST_SAMPLES);
    return (struct order){.samples = samples,
                          .seed = any_number(),
                          .batch_size = any_between(1, one_in(2) ? 4 : 70),
                          .world_size = any_between(1, MOST_RANKS),
                          .shuffle = !one_in(4),
                          .drop_last = one_in(2)};
}

/* As one rank with batches of one sees it: nothing else may change the shuffle. */
static struct list whole_epoch(const struct order *order, uint64_t epoch)
{
    const struct order alone = {.samples = order->samples,
                                .seed = order->seed,
                                .shuffle = order->shuffle,
                                .batch_size = 1,
                                .world_size = 1};
    struct list all = {0};
    bool seen[MOST_SAMPLES] = {0};
    for (uint64_t place = 0; place < order->samples; place++) {
        uint64_t sample = order_sample(&alone, (struct position){.epoch = epoch}, place);
        assert_true(sample < order->samples && !seen[sample]);
        assert_true(order->shuffle || sample == place);
        seen[sample] = true;
        append(&all, sample, false);
    }
    return all;
}

/* Deals out what follows the first `dealt`. */
static struct list deal(struct list all, int dealt, const struct order *order)
{
    for (int from = 0; !order->drop_last && (all.count - dealt) % order->world_size; from++)
        append(&all, all.samples[from], true);
    while ((all.count - dealt) % order->world_size)
        all.count--;
    struct list hand = {0};
    for (int i = dealt + (int)order->rank; i < all.count; i += (int)order->world_size)
        append(&hand, all.samples[i], all.is_pad[i]);
    while (order->drop_last && hand.count % order->batch_size)
        hand.count--;
    return hand;
}

static void each_rank_gets_the_models_batches(void **state)
{
    (void)state;
    property_begin();
    for (int i = 0; i < CASES; i++) {
        struct order order = any_order();
        uint64_t epoch = any_number() >> any_between(1, 63);
        struct list all = whole_epoch(&order, epoch);
        int dealt = one_in(2) ? 0 : any_between(0, all.count);
        for (; order.rank < order.world_size; order.rank++) {
            struct list hand = deal(all, dealt, &order);
            assert_int_equal(order_places(&order), deal(all, 0, &order).count);
            struct position position = order_position(&order, epoch, dealt);
            uint64_t batches = dealt ? position.batch : 0;
            for (int place = 0; place < hand.count; batches++) {
                assert_int_equal(position.batch, batches);
                uint32_t size = 0;
                for (; size < order.batch_size && place < hand.count; size++, place++) {
                    assert_int_equal(order_sample(&order, position, size), hand.samples[place]);
                    assert_int_equal(order_is_pad(&order, position, size), hand.is_pad[place]);
                }
                assert_int_equal(order_batch_size(&order, position), size);
                position = order_next(&order, position);
            }
            assert_int_equal(order_batches(&order), batches);
        }
    }
}

static void substitutes_are_the_ranks_other_samples_and_then_everyones(void **state)
{
    (void)state;
    property_begin();
    for (int i = 0; i < CASES; i++) {
        struct order order = any_order();
        order.rank = any_between(0, (int)order.world_size - 1);
        struct position position = {.epoch = any_between(0, 99)};
        struct list all = whole_epoch(&order, position.epoch), hand = deal(all, 0, &order);
        if (hand.count == 0)
            continue;
        int size = (int)order.batch_size, batch = any_between(0, hand.count - 1) / size;
        position = order_position(&order, position.epoch, order.world_size * batch * size);
        uint64_t attempt = 0;
        for (int place = (batch + 1) * size; place < hand.count; place++)
            assert_int_equal(order_substitute(&order, position, attempt++), hand.samples[place]);
        for (int place = 0; place < batch * size; place++)
            assert_int_equal(order_substitute(&order, position, attempt++), hand.samples[place]);
        for (int place = 0; place < all.count; place++)
            assert_int_equal(order_substitute(&order, position, attempt++), all.samples[place]);
    }
}

/* Two orders of 20 samples agree by chance once in 10^18 times. */
static void another_seed_or_epoch_gives_another_order(void **state)
{
    (void)state;
    property_begin();
    for (int i = 0; i < CASES; i++) {
        struct order order = {
            .samples = any_between(20, 60), .seed = any_number(), .shuffle = true};
        uint64_t epoch = any_between(0, 99);
        struct list first = whole_epoch(&order, epoch);
        *(i % 2 ? &order.seed : &epoch) += UINT64_C(1) << any_between(0, 62);
        struct list second = whole_epoch(&order, epoch);
        assert_memory_not_equal(first.samples, second.samples, sizeof first.samples);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_rank_gets_the_models_batches),
        cmocka_unit_test(substitutes_are_the_ranks_other_samples_and_then_everyones),
        cmocka_unit_test(another_seed_or_epoch_gives_another_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
