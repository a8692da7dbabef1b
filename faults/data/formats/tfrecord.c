/* TFRecord: a length and its checksum, then the payload and its checksum. Nothing marks the end. */
#include "faults/data/formats/tfrecord.h"

#include "faults/data/formats/format.h"

#define CASTAGNOLI UINT32_C(0x82f63b78)
#define MASK_OFFSET UINT32_C(0xa282ead8)

enum {
    LENGTH_BYTES = 8,
    CHECKSUM_BYTES = 4,
};

uint32_t tfrecord_checksum(const void *bytes, size_t length)
{
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; i < length; i++) {
        crc ^= ((const uint8_t *)bytes)[i];
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1) * CASTAGNOLI;
    }
    crc = ~crc;
    return (crc >> 15 | crc << 17) + MASK_OFFSET;
}

static bool next(struct walk *walk, struct piece *piece)
{
    int64_t at = walk->next, length = window_number(walk->window, at, LENGTH_BYTES);
    uint64_t stored = htole64((uint64_t)length);
    if (length < 0 || window_number(walk->window, at + LENGTH_BYTES, CHECKSUM_BYTES) !=
                          tfrecord_checksum(&stored, sizeof stored))
        return false;
    int64_t payload = at + LENGTH_BYTES + CHECKSUM_BYTES;
    walk->next = payload + length + CHECKSUM_BYTES;
    *piece = (struct piece){
        {at, walk->next}, {payload, payload + length}, .last_detectable_cut = walk->next};
    return window_reaches(walk->window, walk->next);
}

static bool start(struct walk *walk)
{
    struct walk ahead = *walk;
    struct piece piece;
    return next(&ahead, &piece);
}

static bool resume(struct walk *walk, int64_t offset)
{
    return walk_resume_by_trying(walk, offset, 1);
}

static bool page(struct walk *walk, const struct piece *piece, int64_t near, struct span *payload,
                 bool *is_detectable)
{
    (void)walk, (void)near;
    *payload = piece->body;
    *is_detectable = true;
    return true;
}

const struct format format_tfrecord = {start, next, resume, .page = page};
