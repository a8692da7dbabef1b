/* The loaders that can be measured, and one run of one of them in a sandbox. */
#pragma once

#include "lab/bench/bench.h"

struct contender {
    const char *name;
    const char *program, *variant; /* see bench/subjects/stopwatch.h */
    int64_t shm;                   /* bytes; 0 is ample */
    const char *environment;       /* of ci/peers, for a program in Python */
    const char *remedy;            /* how to get it */
};

/* Ends with a NULL name. */
extern const struct contender contenders[];

/* ERROR_INPUT, with the names that there are. */
const struct contender *contender_find(const char *name, struct error *err);

struct heat {
    const struct bench *bench;
    const char *scratch; /* where answers are written */
    const char *folder;  /* the dataset */
    int64_t samples;
    bool measures_memory;
};

/* The subject's answer, with `shm_peak_bytes` and any peaks of memory; or an object with `status`
 * ("skipped" or "failed") and `reason`. */
json_t *contender_run(const struct contender *contender, const struct heat *heat,
                      struct error *err);
