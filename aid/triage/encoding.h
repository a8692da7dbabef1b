/* Tells text from binary by its first bytes, and turns UTF-16 into UTF-8. */
#pragma once

#include "base/text.h"

struct decoder {
    enum {
        ENCODING_BYTES, /* UTF-8, valid or not */
        ENCODING_UTF16_LITTLE,
        ENCODING_UTF16_BIG,
    } encoding;
    unsigned previous_unit;
};

/* An ERROR_INPUT if input that begins with these bytes is not text. */
int decoder_start(struct decoder *decoder, const char *bytes, size_t length, struct error *err);
void decoder_add(struct decoder *decoder, const char *bytes, size_t length, struct text *out);
