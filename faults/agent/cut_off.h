/* PyTorch's objects that a signal cut off. A worker creates a name for each batch, allocates its
 * memory and unlinks the name. Whatever ends it in between, as Python does when it exits, leaves
 * the name. With large batches that is common, but it is chance and no script can prevent it, so
 * a verdict must not turn on it. */
#pragma once

#include "faults/agent/injector.h"

/* Starts as {0}. */
struct cut_off {
    pid_t newest;           /* process or thread, at the last look */
    char *orphan;           /* the path of the first object that was seen to outlive its maker */
    pid_t newest_by_orphan; /* at the look that saw it */
};

/* Call it often, so that objects which pile up can be told from those of one ending. */
void cut_off_look(struct cut_off *cut_off, const struct shm *shm);
/* Moves those from `leaked` to `ignored`, once the output is complete. An object stays a leak if
 * its allocation may have failed or a fault struck it, and all do if they have piled up. */
void cut_off_set_aside(const struct cut_off *cut_off, const struct injector *injector,
                       struct strings *leaked, struct strings *ignored);
