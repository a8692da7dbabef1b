#include "loader/source/text_file.h"

#include "base/utf8.h"
#include "loader/common/fail.h"

#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <string.h>

enum encoding {
    BYTES,
    UTF16_LITTLE,
    UTF16_BIG,
};

enum {
    CHUNK_BYTES = 32 << 10,
    DOS_END_OF_FILE = 0x1a,
};

struct decoding {
    const char *path;
    struct buffer *text;
    uint64_t line;
    size_t line_start;
    uint32_t previous;
};

/* The buffer must have room for four bytes. */
static void put_utf8(struct buffer *buffer, uint32_t character)
{
    buffer->length += utf8_put(character, (char *)buffer->data + buffer->length);
}

static int put_unit(struct decoding *state, uint32_t unit, enum encoding encoding, ll_error *err)
{
    struct buffer *text = state->text;
    uint32_t previous = state->previous;
    state->previous = unit;
    if (unit == 0)
        return loader_fail(err, LL_E_DATASET, state->path,
                           "%s, line %" PRIu64 ": a NUL byte, so this is damaged or is not text",
                           state->path, state->line);
    if ((unit == '\n' && previous == '\r') || unit == DOS_END_OF_FILE)
        return 0;
    if (unit == '\n' || unit == '\r') {
        put_utf8(text, '\n');
        state->line++;
        state->line_start = text->length;
    } else if (encoding == BYTES) {
        ((uint8_t *)text->data)[text->length++] = (uint8_t)unit;
    } else {
        text->length += utf8_put_unit(previous, unit, (char *)text->data + text->length);
    }
    if (text->length - state->line_start <= MAX_LINE_BYTES)
        return 0;
    return loader_fail(err, LL_E_LIMIT, state->path,
                       "%s, line %" PRIu64 ": it is longer than the limit of %d bytes", state->path,
                       state->line, MAX_LINE_BYTES);
}

/* By its byte order mark, or by the zero half of a first ASCII character. */
static enum encoding encoding_of(const uint8_t *start, ssize_t length)
{
    if (length < 4)
        return BYTES;
    if ((start[0] == 0xff && start[1] == 0xfe) || (start[0] && !start[1] && start[2] && !start[3]))
        return UTF16_LITTLE;
    if ((start[0] == 0xfe && start[1] == 0xff) || (!start[0] && start[1] && !start[2] && start[3]))
        return UTF16_BIG;
    return BYTES;
}

int text_file_read(struct stored_file *file, struct buffer *text, ll_error *err)
{
    struct decoding state = {.path = file->path, .text = text, .line = 1};
    enum encoding encoding = BYTES;
    for (uint64_t offset = 0; offset < file->size; offset += CHUNK_BYTES) {
        uint8_t chunk[CHUNK_BYTES];
        ssize_t length = stored_file_read_some(file, chunk, sizeof chunk, offset, err);
        if (length < 0 || buffer_reserve(text, text->length + 2 * sizeof chunk, err) < 0)
            return -1;
        if (offset == 0)
            encoding = encoding_of(chunk, length);
        int step = encoding == BYTES ? 1 : 2;
        for (const uint8_t *at = chunk; at + step <= chunk + length; at += step) {
            int unit = encoding == BYTES       ? at[0]
                       : encoding == UTF16_BIG ? at[0] << 8 | at[1]
                                               : at[1] << 8 | at[0];
            if (put_unit(&state, (uint32_t)unit, encoding, err) < 0)
                return -1;
        }
    }
    return buffer_add_string(text, text->length > state.line_start ? "\n" : "", err);
}

static bool is_utf8(const char *text)
{
    for (size_t left = strlen(text), length; left > 0; text += length, left -= length) {
        length = utf8_character_length(text, left);
        if (length == 0)
            return false;
    }
    return true;
}

int text_from_windows(const char *text, struct buffer *out, ll_error *err)
{
    /* Where it differs from Latin-1. iconv would need modules that small containers lack. */
    static const uint16_t from_0x80[32] = {
        0x20ac, 0x81,   0x201a, 0x192,  0x201e, 0x2026, 0x2020, 0x2021, 0x2c6,  0x2030, 0x160,
        0x2039, 0x152,  0x8d,   0x17d,  0x8f,   0x90,   0x2018, 0x2019, 0x201c, 0x201d, 0x2022,
        0x2013, 0x2014, 0x2dc,  0x2122, 0x161,  0x203a, 0x153,  0x9d,   0x17e,  0x178};
    if (is_utf8(text))
        return 0;
    if (buffer_reserve(out, out->length + 3 * strlen(text) + 1, err) < 0)
        return -1;
    for (const uint8_t *at = (const uint8_t *)text; *at; at++)
        put_utf8(out, *at >= 0x80 && *at < 0xa0 ? from_0x80[*at - 0x80] : *at);
    put_utf8(out, 0);
    return 1;
}

bool text_to_number(const char *text, bool decimal_comma, double *number)
{
    static const char minus_sign[] = "\xe2\x88\x92";
    char plain[64] = "-", *end;
    bool minus = strncmp(text, minus_sign, strlen(minus_sign)) == 0;
    text += minus ? strlen(minus_sign) : 0;
    size_t length = strspn(text, "0123456789+-.,eE");
    if (length == 0 || length + 2 > sizeof plain || text[length])
        return false;
    memcpy(plain + minus, text, length + 1);
    char *comma = strchr(plain, ',');
    if (comma && decimal_comma)
        *comma = '.';
    locale_t locale = newlocale(LC_ALL_MASK, "C", NULL); /* static, so this cannot fail */
    *number = strtod_l(plain, &end, locale);
    freelocale(locale);
    return *end == '\0' && isfinite(*number);
}
