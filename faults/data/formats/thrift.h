/* Just enough of Thrift's compact protocol to pick numbers out of Parquet's footer and headers. */
#pragma once

#include "faults/data/formats/window.h"

enum {
    THRIFT_FIELDS = 16
};

/* A struct's first fields, by their numbers: the value of an integer or a flag, and the offset of
 * anything else. -1 for what is absent. */
struct thrift_struct {
    int64_t field[THRIFT_FIELDS];
};

/* Reads the struct at `*at`, and moves past it. False if it is not sound. */
bool thrift_read_struct(struct window *window, int64_t *at, struct thrift_struct *result);
/* Moves to the first item of the list of structs at `*at`. Returns their number, or -1. */
int64_t thrift_enter_list(struct window *window, int64_t *at);
