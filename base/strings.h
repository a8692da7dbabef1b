/* A growing list of owned strings. Once it has an item it is NULL-terminated, as exec wants. */
#pragma once

#include "base/text.h"

/* Starts as {0}. */
struct strings {
    char **items;
    size_t count;
};

#define AUTO_STRINGS CLEANUP(strings_free)
/* Adds a copy of each argument. */
#define STRINGS_ADD(list, ...) strings_add_all(list, (const char *const[]){__VA_ARGS__, NULL})

void strings_free(struct strings *list);
/* Takes ownership of `string`. */
void strings_adopt(struct strings *list, char *string);
void strings_add(struct strings *list, const char *string);
void strings_add_all(struct strings *list, const char *const *strings);
void strings_extend(struct strings *list, const struct strings *more);
/* Adds the pieces of `string` between separators, empty ones too. */
void strings_split(struct strings *list, const char *string, char separator);
void strings_sort(struct strings *list);
bool strings_contain(const struct strings *list, const char *string);
/* The same, and quicker, after strings_sort. */
bool strings_contain_sorted(const struct strings *list, const char *string);
/* The list as one shell command line; the caller frees it. */
NEVER_NULL char *strings_to_shell(const struct strings *list);
