/* --stop-after. A trial ends there if it is settled: it has had the control's samples, no fault is
 * recent, and it has nothing that it could leave behind. Else it runs on, so that the judge can
 * tell a late sample from a lost one, and an object in use from a leak. */
#pragma once

#include "faults/agent/injector.h"
#include "faults/agent/ledger_tail.h"

/* Starts as {0}. */
struct stop {
    int64_t batches_before, time_before; /* this run: each counts for itself */
    bool reached;
    bool runs_to_limit;
    const struct stream *stream; /* whose batch reached it */
    int64_t last_epoch;          /* of that stream, to which a trial runs on if there is time */
    int64_t deadline;            /* for that; 0 until it has run on by RUN_ON_BATCHES */
    uint64_t ids;                /* the ledger's, when it was reached */
    int64_t judged_lines; /* the samples up to here must be accounted for; 0 until that is known */
    struct strings shm;   /* the objects that there were when it was reached, and are still */
};

/* Each says whether the trial ends now: after a batch, and once the subject is past the time. */
bool stop_at_batch(struct stop *stop, struct injector *injector, const struct ledger_tail *ledger);
bool stop_at_time(struct stop *stop, struct injector *injector, const struct ledger_tail *ledger);
/* Takes those that have gone out of `shm`. Returns whether any are left. */
bool stop_keeps_shm(struct stop *stop, const struct shm *shm);
