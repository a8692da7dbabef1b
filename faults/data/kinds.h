/* The kinds of damage. Each looks at one file's bytes and plans an edit, or declines the file. */
#pragma once

#include "faults/data/plan.h"

struct damage_kind {
    const char *name; /* NULL ends the table */
    damage_plan *plan;
    const char *records_needed; /* in words, for a kind that goes by records; else NULL */
    bool jpeg_only, takes_position;
    enum {
        VALUE_NONE,
        VALUE_POSITION,
        VALUE_BYTES,
        VALUE_BITS
    } value; /* what may follow "KIND=" */
    int64_t default_amount;
};

extern const struct damage_kind damage_kinds[];
