/* Passes the subject's output on to stderr as its file grows, as text that is safe on a terminal.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct echo {
    const char *path; /* NULL if the output is not wanted */
    int64_t offset;
    bool mid_line;
};

void echo_more(struct echo *echo, bool is_last);
