/* A quantity over a whole run, in a fixed number of points, and whether it keeps growing. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum {
    SERIES_POINTS = 128
};

/* Starts as {0}. Each time it fills, neighbours merge into the larger, so peaks stay. */
struct series {
    struct point {
        float seconds, value;
    } points[SERIES_POINTS];
    size_t count;
    float width; /* the time that one point stands for */
    float last_began;
};

struct trend {
    bool grows;
    double from, to;       /* values */
    double seconds, until; /* the time between them, and that of the latter */
};

void series_add(struct series *series, double seconds, double value);
struct series series_between(const struct series *series, double from, double until);
/* Whether it has risen steadily by `least` or more, to new heights, and was still rising at its
 * end. A warm-up, a step, a cache that has filled and a sawtooth are no growth. */
struct trend series_trend(const struct series *series, double least);
