/* A growing list of measurements. */
#pragma once

#include "base/json.h"

/* Starts as {0}. The owner frees `items`. */
struct values {
    double *items;
    size_t count;
};

void values_add(struct values *series, double value);
/* A sorted copy of the items, which the caller frees. */
NEVER_NULL double *values_sorted(const struct values *series);
/* NAN if there are none. */
double values_median(const struct values *series);
json_t *values_json(const struct values *series);
