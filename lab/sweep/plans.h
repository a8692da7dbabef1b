/* The fault plans of a sweep. Each follows from its number alone. */
#pragma once

#include "lab/sweep/sweep.h"

struct plans {
    const struct sweep *sweep;
    const int64_t *calls; /* of a clean run, at each point */
};

/* Adds faults that count the calls at each of the sweep's points, and never fire. */
void plans_add_counters(const struct sweep *sweep, struct strings *faults);
int64_t plans_count(const struct plans *plans);
void plans_get(const struct plans *plans, int64_t number, struct strings *faults);
