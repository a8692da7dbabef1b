/* Reads a report or log piece by piece, as UTF-8. Bytes that make no character become U+FFFD. */
#pragma once

#include "base/text.h"

#include <iconv.h>

/* Starts with only its first two members set. */
struct input {
    FILE *file;
    const char *encoding; /* NULL for UTF-8; a byte-order mark overrides it */
    iconv_t converter;
    struct text pending; /* read, and not yet converted */
};

/* Adds the next piece to `out`. Returns 1 if more follows, 0 at the end, and -1 with ERROR_INPUT if
 * the input is not text or cannot be read. */
int input_read(struct input *input, struct text *out, struct error *err);
void input_free(struct input *input);
