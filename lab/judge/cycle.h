/* For --unique: an epoch that has no end may be a loader that starts over by itself. Its repeats
 * are lawful if it falls into passes, each of which has a sample once. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    PASS_LENGTHS = 2 /* all samples, or as many as fill whole batches */
};

/* Starts as {0}, and then gets its first six members. */
struct cycle {
    int64_t named_length; /* by --samples, or 0 */
    int64_t distinct, delivered;
    int64_t ranks, sources, batch; /* a source is a worker with batches of its own, on one rank */

    /* Of the samples that were taken. */
    int64_t twice[PASS_LENGTHS]; /* those that a pass of that length would have twice */
    int64_t far_too_soon;        /* those that no blur between two passes explains */
};

enum cycle_finding {
    CYCLE_SOUND,
    CYCLE_UNCLEAR,
    CYCLE_REPEATS,
};

/* Takes one sample's places in the epochs of their ranks, in ascending order. Returns whether
 * a pass of all samples would have it twice. */
bool cycle_take(struct cycle *cycle, const uint32_t *places, size_t count);
/* For samples that have IDs. Without, a repeat may be an equal sample. */
enum cycle_finding cycle_weigh(const struct cycle *cycle);
/* Whether so many come twice in a pass that equal samples are no explanation. */
bool cycle_repeats_widely(const struct cycle *cycle);
