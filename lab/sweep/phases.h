/* The phases of a sweep, in the order in which they run: the cheapest and most telling first. */
#pragma once

enum phase {
    PHASE_CALLS, /* in place of the three others that fail each call */
    PHASE_BATCHES,
    PHASE_BEGIN,
    PHASE_NOISE,
    PHASE_MIXED,
    PHASE_STARTUP,
    PHASE_COUNT,
};

#define PHASE_BIT(phase) (1U << (phase))

enum {
    /* Between them, these have each call of PHASE_CALLS once. */
    PHASES_SPLIT = PHASE_BIT(PHASE_BATCHES) | PHASE_BIT(PHASE_BEGIN) | PHASE_BIT(PHASE_STARTUP),
    PHASES_DRAWN = PHASE_BIT(PHASE_NOISE) | PHASE_BIT(PHASE_MIXED),
};

/* Indexed by the enum; NULL ends the names. */
extern const char *const phase_names[], *const phase_meanings[];
