/* What terminals, JSON, syslog and HTML did to a character, undone. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum {
    /* escape_read looks no further than this. */
    ESCAPE_LONGEST = 256,
    /* Beside characters, an escape can stand for these. */
    ESCAPE_NOTHING = -1,
    ESCAPE_ITSELF = -2, /* its own bytes: it was no escape after all */
};

struct escape {
    size_t length; /* at least 1 */
    int code;
};

/* Whether an escape can begin with this byte. */
static inline bool escape_may_begin(unsigned char byte)
{
    return byte == '\\' || byte == '[' || byte == '#' || byte == '&' || byte == '^' ||
           byte == '<' || byte == 0x1b || byte == 0xc2 || byte == 0xe2 || byte == 0xef;
}

/* `*in_path` says that the current word is a Windows path, whose `\n` is no line break; a
 * backslash that escapes nothing sets it. */
struct escape escape_read(const char *bytes, size_t available, bool *in_path);
