/* Trapped calls that wait: for a delay to pass, or for another reader to move their file's offset.
 */
#pragma once

#include "faults/agent/call.h"
#include "faults/agent/trigger.h"

/* What is to become of a call. */
struct decision {
    int64_t delay; /* NEVER for a stall */
    bool forced;
    int64_t result;               /* if forced; a negative one is an errno */
    struct trigger *interleaving; /* it fires if the offset moves */
};

/* Starts as {0}. */
struct holds {
    struct hold *items;
    size_t count;
};

/* Answers the call now, or keeps it for holds_release. */
void holds_submit(struct holds *holds, int listener, const struct call *call,
                  const struct decision *decision);
/* Answers the calls that are due. Returns when to ask again, or NEVER. */
int64_t holds_release(struct holds *holds, int listener);
bool holds_has(const struct holds *holds, pid_t thread);
/* Fails the call in which the thread waits, if it does, so that it can take a signal. */
void holds_interrupt(const struct holds *holds, int listener, pid_t thread);
/* Whether this trigger may hold another read for a reader to come. */
bool holds_may_interleave(const struct holds *holds, const struct trigger *trigger);
