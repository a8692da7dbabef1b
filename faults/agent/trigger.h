/* One planned fault as the trial goes on: which calls it has matched, and when it fired. */
#pragma once

#include "base/json.h"
#include "faults/fault.h"

struct trigger {
    const struct fault *fault;
    size_t index;
    uint64_t seed;
    int64_t calls, fired, first_at;
    int64_t first_call, first_line; /* `calls` and trial_lines() when it first fired */
    int64_t last_call_line;         /* trial_lines() at its latest matching call */
    pid_t victim;                   /* of its first signal */
    bool is_recent;                 /* see trigger_review */
    bool asynchronous; /* it fired at a batch whose subject did not wait for the go-ahead */
    bool hit_main;     /* a stall or a signal struck a main process, or one above it */
    bool hit_linker;   /* it first fired at a call of the dynamic linker */
    int lonely_holds;  /* interleave: how often in a row no other reader came */

    int64_t ends_at; /* for=: 0 until it has begun */
    json_t *objects; /* replace: by path, those of which a range was read; true if one is due */

    const struct strings *roots; /* the plan's */
    void *occurrences;           /* a tsearch tree: of each path, by its hash, for prob= */
};

/* Whether after= has passed. */
bool trigger_is_open(const struct trigger *trigger, int64_t batches);
/* Counts one matching call, and says whether when= and prob= choose it. `path` matters only with
 * prob=, and then only its part below the nearest root, so that a replay line holds in another
 * checkout. `draw` gets a number for the action's own choices. */
bool trigger_count(struct trigger *trigger, const char *path, uint64_t *draw);
void trigger_note_fired(struct trigger *trigger);
/* Sets and returns `is_recent`: whether what the fault struck may still lie ahead of the consumer,
 * as loaders read ahead. `first_batch_line` is trial_lines() at the first batch. */
bool trigger_review(struct trigger *trigger, int64_t first_batch_line);
json_t *trigger_json(const struct trigger *trigger);
