/* Single characters of UTF-8. Nothing here allocates. */
#pragma once

#include <stddef.h>

/* The length of the valid character at the start of `bytes`, or 0. */
size_t utf8_character_length(const char *bytes, size_t available);
/* Writes at most four bytes, and returns how many. */
size_t utf8_put(unsigned code, char *out);
/* The same for a unit of UTF-16, given the one before it. The first of a pair writes nothing. */
size_t utf8_put_unit(unsigned previous, unsigned unit, char *out);
