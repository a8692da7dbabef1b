#include "lab/sweep/phases.h"

#include <stddef.h>

const char *const phase_names[] = {"calls", "batches", "begin", "noise", "mixed", "startup", NULL};

const char *const phase_meanings[] = {
    [PHASE_CALLS] = "each call",
    [PHASE_BATCHES] = "each call after the first batch",
    [PHASE_BEGIN] = "each call from the loader's start to its first batch",
    [PHASE_NOISE] = "pauses of one process",
    [PHASE_MIXED] = "random plans of several faults",
    [PHASE_STARTUP] = "each call before the loader's start",
};
