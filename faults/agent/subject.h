/* Starts the command, under the limits and the filter that belong to it alone. */
#pragma once

#include "faults/plan.h"

#include <sys/types.h>

/* Adds the plan's variables to the agent's environment, which the command inherits. */
void subject_prepare_environment(const struct plan *plan);

struct listeners {
    int barrier;
    int trap; /* -1 if no system call is trapped */
};

/* Traps the points of `point_set`. Returns the PID once the command runs, or -1. */
pid_t subject_start(const struct plan *plan, uint64_t point_set, int output,
                    struct listeners *listeners, struct error *err);
