/* Holds each event against the planned faults, and carries out those that it sets off. */
#pragma once

#include "faults/agent/holds.h"
#include "faults/agent/pauses.h"
#include "faults/agent/process_table.h"
#include "faults/agent/shm.h"
#include "faults/plan.h"

struct injector {
    const struct plan *plan;
    struct process_table *table;
    struct shm *shm;
    const char *directory; /* the one that the agent was given */
    int listener;

    struct faults faults;
    struct trigger *triggers;
    struct holds holds;
    struct pauses pauses;
    int64_t batches;
    struct strings struck_shm; /* the paths in /dev/shm whose calls a fault chose */
};

/* The first five members are the caller's to set. */
int injector_start(struct injector *injector, struct error *err);
/* Takes one trapped call from the listener. */
void injector_on_syscall(struct injector *injector);
/* `awaits_go_ahead` is false for a main process that does not stop at the barrier. */
void injector_on_batch(struct injector *injector, pid_t main, bool awaits_go_ahead);
struct decision injector_on_cuda_call(struct injector *injector, const char *name, pid_t pid);
/* For a point that is handled elsewhere: who= and rank=; and a signal or fill-shm. */
bool injector_matches_caller(const struct injector *injector, const struct fault *fault,
                             pid_t thread);
bool injector_act_on_caller(struct injector *injector, struct trigger *trigger, pid_t pid);
/* When the first fault fired, or NEVER. */
int64_t injector_first_fired_at(const struct injector *injector);
/* trigger_review of each fault. Returns whether any is recent. */
bool injector_review(struct injector *injector, int64_t first_batch_line);
json_t *injector_json(const struct injector *injector);
