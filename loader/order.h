/* Which sample stands where in an epoch, as a pure function: it needs no table, so an epoch
 * starts at once and a saved position is two numbers.
 *
 * As in PyTorch's DistributedSampler, all ranks share one permutation, extended from its start
 * to a multiple of the world size (or trimmed, with drop_last); rank r takes r, r + world, ...
 * What the ranks have taken after any number of batches is thus a prefix of the permutation. Ranks
 * of another number, or with other batches, go on by dealing out the rest in the same way.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct order {
    uint64_t samples, seed;
    uint64_t batch_size, rank, world_size;
    bool shuffle, drop_last;
};

/* Where a batch begins. With only `epoch` set, it is that epoch's start. */
struct position {
    uint64_t epoch;
    uint64_t dealt; /* how much of the permutation all ranks together have taken */
    uint64_t batch; /* follows from `dealt`, so that every epoch ends at order_batches */
};

/* How many places one rank has in a whole epoch, pads included. The same on every rank. */
uint64_t order_places(const struct order *order);
uint64_t order_batches(const struct order *order);
struct position order_position(const struct order *order, uint64_t epoch, uint64_t dealt);
/* One batch on, in the same epoch. */
struct position order_next(const struct order *order, struct position position);
uint32_t order_batch_size(const struct order *order, struct position position);
/* The sample at this rank's `place`, counted from a position. */
uint64_t order_sample(const struct order *order, struct position from, uint64_t place);
/* Whether that place repeats a sample of another, to keep the ranks even. */
bool order_is_pad(const struct order *order, struct position from, uint64_t place);
/* Candidates to stand in for a batch with no sound sample: this rank's others, then anyone's. */
uint64_t order_substitute(const struct order *order, struct position position, uint64_t attempt);

static inline bool position_equals(struct position a, struct position b)
{
    return a.epoch == b.epoch && a.dealt == b.dealt;
}
