/* Converts between a struct and a JSON object, by a table with one row for each member. */
#pragma once

#include "base/json.h"

/* Each kind's C type, and its empty value. */
enum member_kind {
    MEMBER_TEXT,          /* char *, "" */
    MEMBER_TEXT_OR_NULL,  /* char *, NULL */
    MEMBER_TEXTS,         /* struct strings */
    MEMBER_FLAG,          /* bool */
    MEMBER_FLAG_OR_NULL,  /* an enum: 0 for null, 1 for false, 2 for true */
    MEMBER_COUNT,         /* int64_t, 0 */
    MEMBER_COUNT_OR_NULL, /* int64_t, -1 */
    MEMBER_REAL,          /* double, 0 */
    MEMBER_REAL_OR_NULL,  /* double, NAN */
    MEMBER_NAME,          /* an enum that indexes `names`, 0 */
    MEMBER_NAME_OR_NULL,  /* the same as an int, -1 */
    MEMBER_NAMES,         /* unsigned, with a bit for each of `names`; the last is written first */
    MEMBER_JSON_OBJECT,   /* json_t *, NULL */
    MEMBER_JSON_ARRAY,    /* json_t *, NULL */
    MEMBER_STRUCT,        /* a struct of `members` */
    MEMBER_PART,          /* the same, which begins with `bool present`, and is {} if it is not */
    MEMBER_PART_OR_NULL,  /* the same, and null if it is not */
    MEMBER_LIST,          /* a pointer to structs of `members`, and a size_t that counts them */
};

enum member_presence {
    REQUIRED, /* it must be there */
    USUAL,    /* it is written, unless it is empty and the stored object lacked it too */
    OPTIONAL, /* it is written only if it is not empty */
};

/* A table ends with a row that has no name. */
struct member {
    const char *name;
    size_t offset;
    enum member_kind kind;
    enum member_presence presence;
    const char *const *names;
    const struct member *members;
    size_t item_size; /* of a list */
};

/* Gives each member of a zeroed struct its empty value. */
void members_init(const struct member *table, void *object);
void members_free(const struct member *table, void *object);
/* Fills a struct that is empty, whose JSON members then share parts of `json`. Returns NULL, or the
 * path of the first member that is missing or not valid, which the caller frees. */
char *members_read(const struct member *table, void *object, const json_t *json);
/* `stored` is what the struct was read from, or NULL. Its members that the table lacks are kept. */
NEVER_NULL json_t *members_write(const struct member *table, const void *object,
                                 const json_t *stored);
