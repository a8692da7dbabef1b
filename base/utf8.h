/* Single characters of UTF-8. Nothing here allocates. */
#pragma once

#include <stddef.h>

/* The length of the valid character at the start of `bytes`, or 0. */
size_t utf8_character_length(const char *bytes, size_t available);
/* Writes at most four bytes, and returns how many. */
size_t utf8_put(unsigned code, char *out);
