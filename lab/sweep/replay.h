/* Runs a plan, and runs a failed one again: to see whether it fails alike, and to shrink it. */
#pragma once

#include "lab/run/runner.h"

/* Any of a sweep's tasks may use it at any time. */
struct replayer {
    struct runner runner;
    struct spec base;
    bool cold;        /* TRY_WARM starts cold too */
    int64_t deadline; /* nothing is shrunk after it */
};

enum temperature {
    TRY_COLD,
    TRY_FIRST, /* cold too, and its control scouts for those that follow */
    TRY_WARM,  /* if the runner can; and once more cold, if that tells nothing */
};

/* Runs the base with `more` added to its faults. */
struct record *replay_try(struct replayer *replayer, const struct strings *more,
                          enum temperature start, struct error *err);
/* Adds the sweep's own faults that fired and have no excuse. Returns an excuse of the others: why
 * no program could have withstood one. NULL if there is none. */
const char *replay_list_culprits(const struct replayer *replayer, const struct record *record,
                                 struct strings *culprits);
/* The outcome, what was done at which points, and the kind of corruption or crash. */
NEVER_NULL char *replay_key(const struct record *record, const struct strings *plan);
/* Replaces `record` if the plan fails in the same way. Returns whether it did, or -1. */
int replay_fails_alike(struct replayer *replayer, const struct strings *plan,
                       enum temperature start, int tries, struct record **record,
                       struct error *err);
/* Leaves out faults and calls for as long as it fails alike. Returns whether it did, or -1. */
int replay_shrink(struct replayer *replayer, struct strings *plan, struct record **record,
                  struct error *err);
