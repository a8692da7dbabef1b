#include "loader/image/exif.h"

#include <stdbool.h>

struct tiff {
    const uint8_t *bytes;
    size_t length;
};

/* 0 beyond the end. */
static size_t tiff_number(struct tiff tiff, size_t offset, size_t width)
{
    if (offset + width > tiff.length)
        return 0;
    bool big_endian = tiff.bytes[0] == 'M';
    size_t value = 0;
    for (size_t i = 0; i < width; i++)
        value = value << 8 | tiff.bytes[offset + (big_endian ? i : width - 1 - i)];
    return value;
}

int exif_orientation(const uint8_t *bytes, size_t length)
{
    enum {
        TIFF_MAGIC = 42,
        ENTRY_BYTES = 12,
        ORIENTATION_TAG = 0x112,
        TYPE_LONG = 4,
    };
    const struct tiff tiff = {bytes, length};
    if (tiff_number(tiff, 2, 2) != TIFF_MAGIC)
        return 1;
    size_t directory = tiff_number(tiff, 4, 4), entries = tiff_number(tiff, directory, 2);
    for (size_t entry = directory + 2; entries-- > 0; entry += ENTRY_BYTES) {
        if (tiff_number(tiff, entry, 2) != ORIENTATION_TAG)
            continue;
        size_t width = tiff_number(tiff, entry + 2, 2) == TYPE_LONG ? 4 : 2;
        size_t value = tiff_number(tiff, entry + 8, width);
        return value >= 1 && value <= 8 ? (int)value : 1;
    }
    return 1;
}
