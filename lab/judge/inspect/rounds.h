/* A round is one epoch of one loader over all ranks: the passes that belong together. */
#pragma once

#include "lab/evidence/passes.h"

/* One rank's part, which is several passes if it was resumed from a saved state. */
struct share {
    const struct pass *first, *last;
    struct pass_sample *samples;
    size_t sample_count;
    int64_t batches;
    size_t replayed; /* samples that a resumed pass gave again, from before its state was saved */
    size_t maybe_replayed; /* the same, where samples come twice anyway */
    bool lacks_start;      /* it was resumed from a state that an earlier run saved */
};

struct round {
    struct share *shares;
    size_t count;
    size_t number; /* among those of its kind of loader, from 1 */
};

struct rounds {
    struct round *items;
    size_t count;
};

#define AUTO_ROUNDS CLEANUP(rounds_free)

/* Those of the training; in a script that only evaluates, all. */
struct rounds rounds_make(const struct passes *passes);
void rounds_free(struct rounds *rounds);
/* Sorts by ID, and then by digest. */
void samples_sort(struct pass_sample *samples, size_t count);
