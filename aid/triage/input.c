#include "aid/triage/input.h"

#include "base/encoding.h"
#include "base/signature.h"
#include "base/units.h"

#include <string.h>

enum {
    CHUNK = 64 * KIB,
    SAMPLE = 8 * KIB,
};

static const struct {
    const char *magic, *advice;
} binary_formats[] = {
    {"\x1f\x8b", "gzip data, not text; pipe it through zcat"},
    {"\x28\xb5\x2f\xfd", "zstd data, not text; pipe it through zstdcat"},
    {"\3757zXZ", "xz data, not text; pipe it through xzcat"},
    {"PK\x03\x04", "a zip archive, not text; pipe it through unzip -p"},
    {"\x89PNG", "a PNG image, not text; ask for the text that it shows"},
    {"\xff\xd8\xff", "a JPEG image, not text; ask for the text that it shows"},
    {"%PDF-", "a PDF document, not text; pipe it through pdftotext"},
    {"\177ELF", "a program or core dump, not text; give its backtrace"},
};

/* NULs do not make it binary: rotated logs and logs on NFS have holes. */
static bool is_binary(const struct text *text)
{
    size_t others = 0, controls = 0;
    for (size_t i = 0; i < text->length && i < SAMPLE; i++) {
        unsigned char byte = (unsigned char)text->data[i];
        others += byte != '\0';
        controls += byte < ' ' && !strchr("\a\b\t\n\v\f\r\033", byte);
    }
    return 25 * controls > others;
}

static int open_converter(struct input *input, const char *start, size_t length, struct error *err)
{
    for (size_t i = 0; i < ARRAY_LENGTH(binary_formats); i++) {
        if (has_signature(start, length, 0, binary_formats[i].magic))
            return error_set(err, ERROR_INPUT, "it is %s", binary_formats[i].advice);
    }
    input->encoding = encoding_of(start, length, input->encoding);
    iconv_t converter = iconv_open("UTF-8", input->encoding);
    if ((intptr_t)converter == -1)
        return error_set(
            err, ERROR_INPUT,
            "cannot read it as %s: that is none of the encodings that `iconv -l` lists",
            input->encoding);
    input->converter = converter;
    return 0;
}

/* How far to skip after a bad byte, so as to stay in step with the text. */
static size_t unit_bytes(const char *encoding)
{
    return strncasecmp(encoding, "UTF", 3) != 0 ? 1
           : strstr(encoding, "16")             ? 2
           : strstr(encoding, "32")             ? 4
                                                : 1;
}

/* A character that is cut by the end of a chunk stays pending. */
static void convert(struct input *input, bool is_last, struct text *out)
{
    char *at = input->pending.data, utf8[CHUNK];
    size_t left = input->pending.length, unit = unit_bytes(input->encoding);
    for (int problem = 0; left > 0 && (problem != EINVAL || is_last);) {
        char *end = utf8;
        size_t room = sizeof utf8;
        problem = iconv(input->converter, &at, &left, &end, &room) == (size_t)-1 ? errno : 0;
        text_add_bytes(out, utf8, sizeof utf8 - room);
        if (problem == EILSEQ || (problem == EINVAL && is_last)) {
            size_t skipped = unit < left ? unit : left;
            text_add(out, "\uFFFD");
            at += skipped;
            left -= skipped;
        }
    }
    memmove(input->pending.data, at, left);
    input->pending.length = left;
}

int input_read(struct input *input, struct text *out, struct error *err)
{
    AUTO_FREE char *chunk = xcalloc(CHUNK, 1);
    size_t length = fread(chunk, 1, CHUNK, input->file);
    if (ferror(input->file))
        return error_errno(err, ERROR_INPUT, "cannot read it");
    bool is_first = !input->converter, is_last = length < CHUNK;
    if (is_first && open_converter(input, chunk, length, err) < 0)
        return -1;
    text_add_bytes(&input->pending, chunk, length);
    convert(input, is_last, out);
    if (is_first && is_binary(out))
        return error_set(err, ERROR_INPUT,
                         "it is binary data, or text in an encoding that --encoding must name");
    return !is_last;
}

void input_free(struct input *input)
{
    if (input->converter)
        iconv_close(input->converter);
    text_free(&input->pending);
}
