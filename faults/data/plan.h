/* A plan of damage: what is asked for, and the edit of one file that carries it out. */
#pragma once

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct bytes {
    const uint8_t *data;
    size_t length;
};

struct position {
    enum {
        POSITION_UNSET,
        POSITION_BYTES,
        POSITION_FRACTION
    } unit;
    int64_t bytes;
    double fraction;
};

struct damage_parameters {
    struct position at;
    int64_t amount; /* bytes to zero, or bits to flip */
};

struct edit {
    enum {
        EDIT_CUT,         /* keep `offset` bytes */
        EDIT_CUT_AND_END, /* the same, and add JPEG's end marker */
        EDIT_ZERO,        /* `count` bytes from `offset` */
        EDIT_FLIP,        /* one bit in each of `count` runs of `stride` bytes from `offset` */
        EDIT_DELETE,
    } action;
    size_t offset, count, stride;
    bool is_undetectable; /* it is known to leave a valid file, which no reader could doubt */
};

/* False if it would not really damage this file. */
typedef bool damage_plan(struct bytes file, const struct damage_parameters *parameters,
                         struct edit *edit);

/* A fraction is of `length`; with no position, the middle. */
size_t position_offset(const struct position *at, size_t length);
/* Zeroes as much of [start, end) as the file has. False if that would change nothing. */
bool plan_zeros(struct bytes file, size_t start, size_t end, struct edit *edit);
