#include "loader/order.h"

#include "base/random.h"

enum {
    FEISTEL_ROUNDS = 8,
    LEAST_HALF_BITS = 4, /* a smaller network favours some orders over others */
};

#define SHUFFLE_STREAM UINT64_C(0x73687566666c65) /* "shuffle" */

static uint64_t feistel(uint64_t key, unsigned half_bits, uint64_t value)
{
    uint64_t mask = (UINT64_C(1) << half_bits) - 1;
    uint64_t left = value >> half_bits, right = value & mask;
    for (int round = 0; round < FEISTEL_ROUNDS; round++) {
        uint64_t state = random_next(&key) ^ right;
        uint64_t mixed = left ^ (random_next(&state) & mask);
        left = right;
        right = mixed;
    }
    return left << half_bits | right;
}

/* The network permutes a power of four; following its cycle back into range permutes `samples`. */
static uint64_t permute(const struct order *order, uint64_t epoch, uint64_t index)
{
    if (!order->shuffle)
        return index;
    unsigned half_bits = LEAST_HALF_BITS;
    while (half_bits < 32 && UINT64_C(1) << 2 * half_bits < order->samples)
        half_bits++;
    uint64_t key = random_derive(random_derive(order->seed, SHUFFLE_STREAM), epoch);
    do
        index = feistel(key, half_bits, index);
    while (index >= order->samples);
    return index;
}

static uint64_t places_left(const struct order *order, uint64_t dealt)
{
    uint64_t left = order->samples - dealt;
    if (order->drop_last)
        return left / order->world_size / order->batch_size * order->batch_size;
    return (left + order->world_size - 1) / order->world_size;
}

static uint64_t batches_left(const struct order *order, uint64_t dealt)
{
    return (places_left(order, dealt) + order->batch_size - 1) / order->batch_size;
}

uint64_t order_places(const struct order *order)
{
    return places_left(order, 0);
}

uint64_t order_batches(const struct order *order)
{
    return batches_left(order, 0);
}

struct position order_position(const struct order *order, uint64_t epoch, uint64_t dealt)
{
    dealt = dealt < order->samples ? dealt : order->samples; /* the rest were pads */
    return (struct position){
        .epoch = epoch, .dealt = dealt, .batch = order_batches(order) - batches_left(order, dealt)};
}

struct position order_next(const struct order *order, struct position position)
{
    return order_position(order, position.epoch,
                          position.dealt + order->batch_size * order->world_size);
}

uint32_t order_batch_size(const struct order *order, struct position position)
{
    uint64_t left = places_left(order, position.dealt);
    return (uint32_t)(left < order->batch_size ? left : order->batch_size);
}

static uint64_t shared_place(const struct order *order, struct position from, uint64_t place)
{
    return from.dealt + place * order->world_size + order->rank;
}

uint64_t order_sample(const struct order *order, struct position from, uint64_t place)
{
    return permute(order, from.epoch, shared_place(order, from, place) % order->samples);
}

bool order_is_pad(const struct order *order, struct position from, uint64_t place)
{
    return shared_place(order, from, place) >= order->samples;
}

uint64_t order_substitute(const struct order *order, struct position position, uint64_t attempt)
{
    uint64_t size = order_batch_size(order, position);
    uint64_t later = places_left(order, position.dealt) - size;
    uint64_t earlier = position.dealt / order->world_size;
    if (attempt < later)
        return order_sample(order, position, size + attempt);
    if (attempt < later + earlier)
        return order_sample(order, (struct position){.epoch = position.epoch}, attempt - later);
    return permute(order, position.epoch, (attempt - later - earlier) % order->samples);
}
