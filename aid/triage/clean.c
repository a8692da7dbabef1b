#include "aid/triage/clean.h"

#include "aid/triage/escapes.h"

#include <ctype.h>
#include <string.h>
#include <utf8proc.h>

enum {
    /* A longer line is handed on in pieces. */
    LINE_PIECE = 8192,
    /* A shorter line is searched for a prefix only if it has a colon, as "3: ry" does. */
    SHORT_LINE = 16,
    PREFIX_LONGEST = 400,
};

static void hand_on(struct cleaner *cleaner, struct text *out)
{
    struct span prefix = {0};
    size_t length = cleaner->length;
    if (!cleaner->continued && (length >= SHORT_LINE || memchr(cleaner->line, ':', length)))
        regex_find(cleaner->prefix, cleaner->line,
                   length < PREFIX_LONGEST ? length : PREFIX_LONGEST, 0, &prefix);
    text_add_bytes(out, cleaner->line + prefix.end, length - prefix.end);
    cleaner->length = 0;
}

static void end_line(struct cleaner *cleaner, char ending, struct text *out)
{
    if (cleaner->length > 0 && cleaner->line[cleaner->length - 1] == ' ')
        cleaner->length--;
    if (cleaner->length > 0 || cleaner->continued || ending == '\n') {
        cleaner->saw_text |= cleaner->length > 0;
        cleaner->line[cleaner->length++] = ending;
        hand_on(cleaner, out);
    }
    cleaner->continued = cleaner->in_path = false;
}

static void add_character(struct cleaner *cleaner, int code, struct text *out)
{
    if (code == '\r' || code == '\n') {
        end_line(cleaner, '\r', out);
    } else if (code == ' ' || code == '\t') {
        cleaner->in_path = false;
        if (cleaner->length > 0 ? cleaner->line[cleaner->length - 1] != ' ' : cleaner->continued)
            cleaner->line[cleaner->length++] = ' ';
    } else if (code > ' ' && code != 0x7f) {
        cleaner->length += utf8proc_encode_char(code, (uint8_t *)cleaner->line + cleaner->length);
    }
}

static bool ends_in_drive_letter(const struct cleaner *cleaner)
{
    const unsigned char *end = (const unsigned char *)cleaner->line + cleaner->length;
    return cleaner->length >= 2 && end[-1] == ':' && isalpha(end[-2]) &&
           (cleaner->length == 2 || !isalnum(end[-3]));
}

/* Handles a byte that does not simply stand for itself; returns how many bytes that took. */
static size_t add_special(struct cleaner *cleaner, const char *bytes, size_t available,
                          struct text *out)
{
    if (bytes[0] == '\n' || (bytes[0] == '\r' && available > 1 && bytes[1] == '\n')) {
        end_line(cleaner, '\n', out);
        return bytes[0] == '\n' ? 1 : 2;
    }
    if (bytes[0] == '[' && available > 1 && (bytes[1] < '0' || bytes[1] > ';')) {
        cleaner->line[cleaner->length++] = '[';
        return 1;
    }
    if (!escape_may_begin((unsigned char)bytes[0])) {
        add_character(cleaner, bytes[0], out);
        return 1;
    }
    cleaner->in_path |= bytes[0] == '\\' && ends_in_drive_letter(cleaner);
    struct escape escape = escape_read(bytes, available, &cleaner->in_path);
    if (escape.code == ESCAPE_ITSELF)
        cleaner->line[cleaner->length++] = bytes[0];
    else
        add_character(cleaner, escape.code, out);
    return escape.length;
}

void cleaner_consume(struct cleaner *cleaner, struct text *input, bool last, struct text *out)
{
    bool ordinary[256];
    for (int byte = 0; byte < 256; byte++)
        ordinary[byte] = byte > ' ' && byte != 0x7f && !escape_may_begin((unsigned char)byte);
    if (!cleaner->line)
        cleaner->line = xcalloc(LINE_PIECE + 8, 1);

    const char *bytes = text_get(input);
    size_t held = last ? 0 : ESCAPE_LONGEST, at = 0;
    size_t stop = input->length > held ? input->length - held : 0;
    while (at < stop) {
        char *line = cleaner->line;
        size_t length = cleaner->length;
        while (at < stop && length < LINE_PIECE && ordinary[(unsigned char)bytes[at]])
            line[length++] = bytes[at++];
        cleaner->length = length;
        if (length >= LINE_PIECE) {
            hand_on(cleaner, out);
            cleaner->continued = cleaner->saw_text = true;
        } else if (at < stop) {
            at += add_special(cleaner, bytes + at, input->length - at, out);
        }
    }
    if (last)
        end_line(cleaner, '\r', out);
    input->length -= at;
    if (input->length > 0)
        memmove(input->data, input->data + at, input->length);
}

void cleaner_free(struct cleaner *cleaner)
{
    free(cleaner->line);
}
