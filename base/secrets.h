/* Where the secrets of a text are. Most callers want base/redact.h, which is built on this.
 *
 * A word of a command line or an environment is written with a NUL before it. Its value then runs
 * to the next NUL, whatever spaces and quotes it holds.
 */
#pragma once

#include "base/regex.h"

struct secret {
    struct span where;
    /* A variable that could hold it; "" if only its value gave it away. */
    char name[64];
    /* After a name such as `secret`, a plain word may be only code. It is hidden there alone. */
    bool is_doubtful;
};

/* Starts as {0}. */
struct secrets {
    struct secret *items;
    size_t count;
};

#define AUTO_SECRETS CLEANUP(secrets_free)

void secrets_free(struct secrets *secrets);
struct secret *secrets_add(struct secrets *secrets, struct span where, const char *name);

/* Adds what looks like a secret by its name or its form, in text that has no escapes. */
void secrets_match(struct secrets *secrets, const char *text, size_t length);

/* All of them, in order and none overlapping: those that match, with escapes undone or not, and
 * every other appearance of their values and of the values that were learned. */
struct secrets secrets_find(const char *text, size_t length);
void secrets_learn(const char *text, size_t length);
/* The name that this value was first learned under, or NULL. The caller frees it. */
char *secrets_learned_name(const char *value);
