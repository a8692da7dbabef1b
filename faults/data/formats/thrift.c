#include "faults/data/formats/thrift.h"

#include <string.h>

enum type {
    STOP,
    YES,
    NO,
    BYTE,
    I16,
    I32,
    I64,
    DOUBLE,
    BINARY,
    LIST,
    SET,
    MAP,
    STRUCT
};

enum {
    DEEPEST = 32,
    LONG_LIST = 15,
};

struct reader {
    struct window *window;
    int64_t at;
    bool has_failed;
};

static unsigned read_byte(struct reader *reader)
{
    int64_t byte = reader->has_failed ? -1 : window_number(reader->window, reader->at++, 1);
    reader->has_failed = byte < 0;
    return byte < 0 ? 0 : (unsigned)byte;
}

/* What is too large for an offset becomes WINDOW_LIMIT. */
static int64_t read_varint(struct reader *reader)
{
    uint64_t number = 0;
    for (unsigned shift = 0, byte = 0x80; byte & 0x80 && shift < 64; shift += 7) {
        byte = read_byte(reader);
        number |= (uint64_t)(byte & 0x7f) << shift;
    }
    return number < (uint64_t)WINDOW_LIMIT ? (int64_t)number : WINDOW_LIMIT;
}

static int64_t read_integer(struct reader *reader)
{
    int64_t zigzag = read_varint(reader);
    return zigzag % 2 ? -(zigzag / 2) - 1 : zigzag / 2;
}

static int64_t read_list_header(struct reader *reader, unsigned *type)
{
    unsigned byte = read_byte(reader);
    *type = byte & 0xf;
    return byte >> 4 == LONG_LIST ? read_varint(reader) : byte >> 4;
}

static void read_struct(struct reader *reader, int depth, struct thrift_struct *result);

// NOLINTNEXTLINE(misc-no-recursion): no deeper than DEEPEST
static int64_t read_value(struct reader *reader, unsigned type, int depth)
{
    int64_t offset = reader->at;
    struct thrift_struct inner;
    if (type >= YES && type <= BYTE)
        return read_byte(reader);
    if (type >= I16 && type <= I64)
        return read_integer(reader);
    if (type == DOUBLE || type == BINARY) {
        int64_t length = type == DOUBLE ? 8 : read_varint(reader);
        reader->at += length;
        reader->has_failed |= reader->at > window_size(reader->window);
    } else if ((type == LIST || type == SET) && depth < DEEPEST) {
        for (int64_t left = read_list_header(reader, &type); left > 0 && !reader->has_failed;
             left--)
            read_value(reader, type, depth + 1);
    } else if (type == STRUCT && depth < DEEPEST) {
        read_struct(reader, depth + 1, &inner);
    } else {
        reader->has_failed = true; /* Parquet has no maps */
    }
    return offset;
}

// NOLINTNEXTLINE(misc-no-recursion)
static void read_struct(struct reader *reader, int depth, struct thrift_struct *result)
{
    memset(result, 0xff, sizeof *result);
    int64_t number = 0;
    for (unsigned byte; (byte = read_byte(reader)) != STOP;) {
        unsigned type = byte & 0xf;
        number = byte >> 4 ? number + (byte >> 4) : read_integer(reader);
        int64_t value = type == YES || type == NO ? type == YES : read_value(reader, type, depth);
        if (number >= 0 && number < THRIFT_FIELDS)
            result->field[number] = value;
    }
}

bool thrift_read_struct(struct window *window, int64_t *at, struct thrift_struct *result)
{
    struct reader reader = {window, *at, false};
    read_struct(&reader, 0, result);
    *at = reader.at;
    return !reader.has_failed;
}

int64_t thrift_enter_list(struct window *window, int64_t *at)
{
    struct reader reader = {window, *at, false};
    unsigned type;
    int64_t count = read_list_header(&reader, &type);
    *at = reader.at;
    return reader.has_failed || type != STRUCT ? -1 : count;
}
