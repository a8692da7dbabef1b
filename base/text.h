/* A growing string, and the escapes that keep other people's text from acting as code. */
#pragma once

#include "base/alloc.h"
#include "base/cleanup.h"

#include <stdbool.h>

/* Starts as {0}. */
struct text {
    char *data;
    size_t length, capacity;
};

#define AUTO_TEXT CLEANUP(text_free)

void text_free(struct text *text);
/* The contents, "" when empty. */
NEVER_NULL const char *text_get(const struct text *text);
/* Hands the contents to the caller, who frees them. */
NEVER_NULL char *text_take(struct text *text);
void text_add(struct text *text, const char *string);
void text_add_bytes(struct text *text, const void *bytes, size_t length);
PRINTF_LIKE(2) void text_addf(struct text *text, const char *format, ...);

/* Adds valid UTF-8 that is safe on a terminal: other bytes and control characters become \xNN.
 * Newlines and tabs are kept only if `multiline`. */
void text_add_printable(struct text *text, const char *bytes, size_t length, bool multiline);
/* Adds one printable word that bash reads back as exactly `word`. */
void text_add_shell_word(struct text *text, const char *word);

/* A copy of the last line that is not empty; "" if there is none. */
NEVER_NULL char *last_line_of(const char *lines);
bool starts_with(const char *string, const char *prefix);
bool ends_with(const char *string, const char *suffix);
/* The position of `name` in a NULL-terminated list, or -1. */
int index_of(const char *const *names, const char *name);
