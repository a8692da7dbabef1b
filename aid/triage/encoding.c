#include "aid/triage/encoding.h"

#include "base/signature.h"
#include "base/utf8.h"

#include <string.h>

enum {
    SAMPLE = 8192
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

static bool is_rare_in_text(unsigned char byte)
{
    return byte < ' ' && !strchr("\a\b\t\n\v\f\r\033", byte);
}

int decoder_start(struct decoder *decoder, const char *bytes, size_t length, struct error *err)
{
    *decoder = (struct decoder){0};
    for (size_t i = 0; i < ARRAY_LENGTH(binary_formats); i++) {
        if (has_signature(bytes, length, 0, binary_formats[i].magic))
            return error_set(err, ERROR_INPUT, "it is %s", binary_formats[i].advice);
    }
    /* NULs alone do not make it binary: rotated logs and logs on NFS have holes. */
    size_t sample = length < SAMPLE ? length : SAMPLE, nuls[2] = {0}, rare = 0;
    for (size_t i = 0; i < sample; i++) {
        nuls[i % 2] += bytes[i] == '\0';
        rare += is_rare_in_text((unsigned char)bytes[i]);
    }
    bool mostly_ascii_pairs = 5 * (nuls[0] + nuls[1]) > sample && 4 * rare < nuls[0] + nuls[1];
    if (has_signature(bytes, length, 0, "\xff\xfe") ||
        (mostly_ascii_pairs && nuls[1] > 8 * nuls[0]))
        decoder->encoding = ENCODING_UTF16_LITTLE;
    else if (has_signature(bytes, length, 0, "\xfe\xff") ||
             (mostly_ascii_pairs && nuls[0] > 8 * nuls[1]))
        decoder->encoding = ENCODING_UTF16_BIG;
    else if (25 * rare > sample - nuls[0] - nuls[1])
        return error_set(err, ERROR_INPUT, "it is binary data, not the text of a report or log");
    return 0;
}

void decoder_add(struct decoder *decoder, const char *bytes, size_t length, struct text *out)
{
    if (decoder->encoding == ENCODING_BYTES) {
        text_add_bytes(out, bytes, length);
        return;
    }
    const unsigned char *byte = (const unsigned char *)bytes;
    size_t high = decoder->encoding == ENCODING_UTF16_LITTLE, used = 0;
    AUTO_FREE char *utf8 = xcalloc(length / 2 + 1, 4);
    for (size_t i = 0; i + 1 < length; i += 2) {
        unsigned code = (unsigned)byte[i + high] << 8 | byte[i + 1 - high];
        used += utf8_put_unit(decoder->previous_unit, code, utf8 + used);
        decoder->previous_unit = code;
    }
    text_add_bytes(out, utf8, used);
}
