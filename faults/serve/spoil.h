/* What a fault does to a body: where it strikes, and which bytes it changes. */
#pragma once

#include "faults/serve/reply.h"
#include "faults/serve_link.h"

/* How much of the body has to be in the reply's buffer before the fault can be placed. */
int64_t spoil_lookahead(const struct serve_answer *answer, const struct reply *reply);
/* The offset in the body, which is before its end; -1 for PLACE_NONE. */
int64_t spoil_locate(const struct body_place *place, const struct reply *reply);

struct flips {
    int64_t first, stride, count; /* one bit in each of `count` runs of `stride` bytes */
    uint64_t seed;
};

struct flips spoil_plan_flips(const struct serve_answer *answer, const struct reply *reply);
int64_t spoil_first_flip(const struct flips *flips);
/* `bytes` are those from `offset` in the body. */
void spoil_flip(const struct flips *flips, int64_t offset, uint8_t *bytes, size_t length);
/* S3 has the checksum of a whole object for a client that asks. It takes reading the file, so only
 * a reply whose bytes are flipped gets it. */
void spoil_add_checksum(const struct request *request, struct reply *reply);
