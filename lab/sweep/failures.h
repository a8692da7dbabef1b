/* What a sweep does with a failed trial: excuse it or confirm it, and group it.
 *
 * Trials that failed alike wait together as one suspect. Only the earliest is shrunk and replayed,
 * and what comes of that goes for the others, so a hundred hangs cost the replays of one. */
#pragma once

#include "lab/sweep/replay.h"
#include "lab/sweep/result.h"

/* The first three members are the caller's to set. */
struct failures {
    struct replayer *replayer;
    struct sweep_result *result;
    pthread_mutex_t *lock; /* for `result` and the suspects */
    struct suspect *suspects;
};

/* Takes the record of the plan at `place` in the sweep's order, if it is a failure. */
int failures_take(struct failures *failures, int64_t place, const struct record *record,
                  struct error *err);
/* With the lock held: a suspect whose earliest plan lies before `place`, or NULL. Give the place of
 * the earliest plan that still runs, and the groups come out the same however the trials end. */
struct suspect *failures_claim(struct failures *failures, int64_t place);
int failures_examine(struct failures *failures, struct suspect *suspect, struct error *err);
/* What was never examined, as after an interrupt, counts as unconfirmed. Frees the suspects. */
void failures_finish(struct failures *failures);
