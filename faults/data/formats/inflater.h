/* Decompresses gzip, of one member or many, or zlib data, and tells how far it has come. */
#pragma once

#include "base/alloc.h"
#include "base/cleanup.h"

#include <stdbool.h>
#include <stdint.h>

struct inflater;

struct inflater_place {
    int64_t in, out; /* bytes taken, and bytes given */
    bool ends_member;
};

#define AUTO_INFLATER CLEANUP(inflater_free)

NEVER_NULL struct inflater *inflater_open(const uint8_t *data, size_t length);
void inflater_free(struct inflater **inflater);
void inflater_rewind(struct inflater *inflater);
/* Returns how many bytes it gave: 0 at the end, or where the data is not sound. */
size_t inflater_read(struct inflater *inflater, uint8_t *bytes, size_t length);
/* Takes the input up to `offset`, or to the end of a member if that comes first, and drops all that
 * a reader could get from it. False if it could take nothing, or the data is not sound. */
bool inflater_advance(struct inflater *inflater, int64_t offset, struct inflater_place *place);
