#include "faults/data/formats/inflater.h"

#include <sys/param.h>
#define ZLIB_CONST
#include <zlib.h>

enum {
    GZIP_OR_ZLIB = MAX_WBITS + 32,
    LONGEST_STEP = 1 << 30,
};

struct inflater {
    z_stream zlib;
    const uint8_t *data;
    int64_t length;
    struct inflater_place place;
    bool has_failed;
};

struct inflater *inflater_open(const uint8_t *data, size_t length)
{
    struct inflater *inflater = xcalloc(1, sizeof *inflater);
    inflater->data = data;
    inflater->length = (int64_t)length;
    inflater->has_failed = inflateInit2(&inflater->zlib, GZIP_OR_ZLIB) != Z_OK;
    return inflater;
}

void inflater_free(struct inflater **inflater)
{
    if (*inflater)
        inflateEnd(&(*inflater)->zlib);
    free(take_pointer(inflater));
}

void inflater_rewind(struct inflater *inflater)
{
    inflater->place = (struct inflater_place){0};
    inflater->has_failed = inflateReset(&inflater->zlib) != Z_OK;
}

/* False if nothing went in or came out. */
static bool step(struct inflater *inflater, int64_t limit, uint8_t *bytes, size_t length)
{
    z_stream *zlib = &inflater->zlib;
    struct inflater_place *place = &inflater->place;
    int64_t left = MIN(limit, inflater->length) - place->in;
    if (inflater->has_failed || left < 0 || (place->ends_member && left == 0))
        return false;
    if (place->ends_member)
        inflateReset(zlib);
    zlib->next_in = inflater->data + place->in;
    zlib->avail_in = (uInt)MIN(left, LONGEST_STEP);
    zlib->next_out = bytes;
    zlib->avail_out = (uInt)MIN(length, LONGEST_STEP);
    int result = inflate(zlib, Z_NO_FLUSH);
    place->in = zlib->next_in - inflater->data;
    place->out += zlib->next_out - bytes;
    place->ends_member = result == Z_STREAM_END;
    inflater->has_failed = result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR;
    return result == Z_OK || result == Z_STREAM_END;
}

size_t inflater_read(struct inflater *inflater, uint8_t *bytes, size_t length)
{
    int64_t before = inflater->place.out;
    while (step(inflater, inflater->length, bytes, length) && inflater->place.out == before)
        continue;
    return (size_t)(inflater->place.out - before);
}

bool inflater_advance(struct inflater *inflater, int64_t offset, struct inflater_place *place)
{
    uint8_t dropped[32 << 10];
    int64_t before = inflater->place.in;
    while (step(inflater, offset, dropped, sizeof dropped) && !inflater->place.ends_member)
        continue;
    *place = inflater->place;
    return place->in > before && !inflater->has_failed;
}
