/* Turns text as it arrives into the lines that the program printed: no escapes, no control
 * characters, no runs of spaces, and no rank or timestamp in front.
 *
 * A line of the input ends in '\n'. A break within one (a progress bar's carriage return, a `\n`
 * in a JSON string) becomes '\r', so that counting '\n' still gives the input's line numbers.
 */
#pragma once

#include "base/regex.h"

struct cleaner {
    struct regex *prefix;
    char *line;
    size_t length;
    bool continued; /* the start of this line has been handed on already */
    bool in_path, saw_text;
};

/* Removes what it has cleaned from `input`: everything if `last`, else all but a short tail. */
void cleaner_consume(struct cleaner *cleaner, struct text *input, bool last, struct text *out);
void cleaner_free(struct cleaner *cleaner);
