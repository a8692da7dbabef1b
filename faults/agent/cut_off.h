/* PyTorch's objects that a signal cut off. A worker creates a name for each batch, allocates its
 * memory and unlinks the name. Whatever ends it in between, as Python does when it exits, leaves
 * the name. With large batches that is common, but it is chance and no script can prevent it, so
 * a verdict must not turn on it. */
#pragma once

#include "faults/agent/agent.h"

/* Moves those from `leaked` to `ignored`, once the output is complete. An object stays a leak if
 * its allocation may have failed, a fault struck it, or the job went on long after it was made. */
void cut_off_set_aside(const struct agent *agent, struct strings *leaked, struct strings *ignored);
