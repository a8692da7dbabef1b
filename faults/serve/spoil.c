#include "faults/serve/spoil.h"

#include "base/numbers.h"
#include "base/random.h"
#include "base/units.h"
#include "faults/data/records.h"

#include <sys/mman.h>
#include <zlib.h>

#define LOOKAHEAD (16 * MIB)

static bool goes_by_records(const struct body_place *place)
{
    return place->kind == PLACE_INSIDE_RECORD || place->kind == PLACE_BETWEEN_RECORDS;
}

int64_t spoil_lookahead(const struct serve_answer *answer, const struct reply *reply)
{
    bool needs_length = answer->at.kind || answer->delay_at.kind || answer->action == ACTION_FLIP;
    return goes_by_records(&answer->at) || goes_by_records(&answer->delay_at) ||
                   (needs_length && reply->length < 0)
               ? LOOKAHEAD
               : 0;
}

static int64_t known_length(const struct reply *reply)
{
    return reply->length >= 0 ? reply->length : (int64_t)evbuffer_get_length(reply->buffer);
}

static int64_t find_record(const struct reply *reply, bool between)
{
    if (reply->fd >= 0) {
        int64_t found = records_find_cut(reply->fd, reply->offset, reply->offset + reply->length,
                                         reply->offset + reply->length / 2, between);
        return found < 0 ? -1 : found - reply->offset;
    }
    int64_t length = (int64_t)evbuffer_get_length(reply->buffer);
    AUTO_CLOSE int copy = memfd_create("body", MFD_CLOEXEC);
    return write(copy, evbuffer_pullup(reply->buffer, -1), (size_t)length) == length
               ? records_find_cut(copy, 0, length, length / 2, between)
               : -1;
}

int64_t spoil_locate(const struct body_place *place, const struct reply *reply)
{
    if (place->kind == PLACE_NONE)
        return -1;
    int64_t length = known_length(reply);
    int64_t at = place->kind == PLACE_BYTES ? place->bytes
                 : place->kind == PLACE_SHARE
                     ? (int64_t)((double)length * place->share)
                     : find_record(reply, place->kind == PLACE_BETWEEN_RECORDS);
    if (place->kind == PLACE_BYTES && reply->transfer)
        return at;
    return lesser(at < 0 ? length / 2 : at, greater(length - 1, 0));
}

struct flips spoil_plan_flips(const struct serve_answer *answer, const struct reply *reply)
{
    int64_t length = greater(known_length(reply), 1), at = spoil_locate(&answer->at, reply);
    int64_t count = lesser(answer->value == FAULT_NO_VALUE ? 1 : answer->value, length);
    return (struct flips){greater(at, 0), at < 0 ? length / count : 1, count, answer->draw};
}

static int64_t place_of_flip(const struct flips *flips, int64_t number, uint64_t *state)
{
    *state = random_derive(flips->seed, (uint64_t)number);
    return flips->first + number * flips->stride +
           (int64_t)random_below(state, (uint64_t)flips->stride);
}

int64_t spoil_first_flip(const struct flips *flips)
{
    return place_of_flip(flips, 0, &(uint64_t){0});
}

void spoil_flip(const struct flips *flips, int64_t offset, uint8_t *bytes, size_t length)
{
    for (int64_t i = 0; i < flips->count; i++) {
        uint64_t state;
        int64_t at = place_of_flip(flips, i, &state) - offset;
        if (at >= 0 && at < (int64_t)length)
            bytes[at] ^= 1U << random_below(&state, 8);
    }
}

void spoil_add_checksum(const struct request *request, struct reply *reply)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    if (reply->fd < 0 || reply->status != HTTP_OK ||
        !request_header(request, "x-amz-checksum-mode"))
        return;
    AUTO_FREE uint8_t *piece = xcalloc(MIB, 1);
    uint64_t sum = crc32(0, NULL, 0);
    for (ssize_t at = 0, got; (got = pread(reply->fd, piece, MIB, at)) > 0; at += got)
        sum = crc32(sum, piece, (uInt)got);
    char base64[] = "......==";
    for (int i = 0; i < 6; i++)
        base64[i] = digits[(sum << 4) >> (30 - 6 * i) & 63];
    reply_set_header(reply, "x-amz-checksum-crc32", "%s", base64);
    reply_set_header(reply, "x-amz-checksum-type", "FULL_OBJECT");
}
