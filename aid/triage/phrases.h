/* Finds a thousand messages in one pass (Aho-Corasick), however the text was wrapped or quoted.
 *
 * Only ASCII letters and digits are compared, without case, so a line break in the middle of a word
 * does no harm. "..." in a phrase stands for up to PHRASE_GAP of them. A short phrase must be whole
 * words, and a number a whole number: "Errno 2" is not found in "Errno 28".
 */
#pragma once

#include "base/regex.h"

enum {
    PHRASE_GAP = 160
};

struct phrases;
typedef void phrase_found(void *context, size_t id, struct span where);

struct phrases *phrases_new(void);
void phrases_free(struct phrases *phrases);
int phrases_add(struct phrases *phrases, const char *phrase, size_t id, struct error *err);
/* Call it once, after the last phrases_add. */
void phrases_prepare(struct phrases *phrases);
/* One more than the largest id. */
size_t phrases_id_limit(const struct phrases *phrases);
/* Reports each occurrence, in the order of their ends. */
void phrases_scan(const struct phrases *phrases, const char *text, size_t length,
                  phrase_found *found, void *context);
