/* The part of a cleaned text that is worth reading closely: all of a report; of a long log, its
 * start, its end, and the surroundings of the first few occurrences of each phrase.
 *
 * So regular expressions, which cost far more than phrases, see a bounded amount of text.
 */
#pragma once

#include "aid/triage/phrases.h"

#include <stdint.h>

struct excerpt {
    const struct phrases *phrases;
    struct text text;

    struct passage {
        size_t offset;
        int64_t line;
    } * passages;
    size_t passage_count;
    bool *hidden; /* for each byte of the finished text, whether no quote may show it */

    /* Text not yet passed over. The offsets below point into it. */
    struct text window;
    size_t scanned, kept, counted;
    int64_t lines_before_counted;
    uint8_t *occurrences;
};

void excerpt_add(struct excerpt *excerpt, const char *bytes, size_t length);
void excerpt_finish(struct excerpt *excerpt);
/* The input's line number for an offset into `text`. */
int64_t excerpt_line(const struct excerpt *excerpt, size_t offset);
void excerpt_free(struct excerpt *excerpt);
