/* The things that rules look for in a text. In the data a term is one of:
 *
 *   "a phrase ... with gaps"   phrases.h
 *   "/regular expression/"     REGEX_WORDS in regex.h
 *   "#key < 4096"              a `key: number` line, as `loaderlab doctor` prints; also ">"
 *   "@clue"                    a term that was given this name
 *   [TERM, ...]                any of these
 */
#pragma once

#include "aid/triage/phrases.h"

#include <jansson.h>
#include <stdint.h>

/* An index into `terms.items`. Members come before their group. */
typedef size_t term_id;
#define NO_TERM SIZE_MAX

struct term {
    enum {
        TERM_PHRASE,
        TERM_REGEX,
        TERM_BELOW,
        TERM_ABOVE,
        TERM_GROUP,
    } kind;
    struct regex *regex;
    int64_t bound;
    term_id *members;
    size_t member_count;
};

struct terms {
    struct term *items;
    size_t count;
    struct phrases *phrases;
    json_t *ids; /* by spelling, so that each term is looked for once */
};

struct terms terms_new(void);
void terms_free(struct terms *terms);
/* A NULL `source` gives NO_TERM. */
int terms_add(struct terms *terms, const json_t *source, term_id *id, struct error *err);
/* From now on "@name" stands for this term. */
void terms_name(struct terms *terms, const char *name, term_id id);
