/* Which encoding a text is in. It is never guessed. */
#pragma once

#include <stddef.h>

/* iconv's name for what the byte-order mark at `start` declares; else `declared`, if that is not
 * NULL; else UTF-8. */
const char *encoding_of(const void *start, size_t length, const char *declared);
