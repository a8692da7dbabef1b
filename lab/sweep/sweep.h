/* A sweep: many trials of one command, with fault plans that it makes up itself (docs/sweep.md). */
#pragma once

#include "lab/sweep/result.h"

struct sweep {
    const struct spec *spec; /* its own faults, limits and damage apply in every trial */
    uint64_t points;         /* POINT_BIT of each to fail; 0 for all */
    const char *filters;     /* added to each fault, such as "after=batch1"; may be NULL */
    int64_t random;          /* so many random plans; 0 fails each call in turn */
    int64_t budget;          /* 0: no limit */
    int64_t jobs;            /* 0: the pool's default */
};

/* Fails only if it could not begin: what it has found before an interrupt is worth having. */
int sweep_run(const struct sweep *sweep, struct sweep_result *result, struct error *err);
