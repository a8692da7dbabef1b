/* What to say of a word that is not among the names that it should be one of. */
#pragma once

#include "base/strings.h"

/* Those that are most like `word`; none if none is like it. */
struct strings names_alike(const struct strings *names, const char *word);
/* The names that `word` was probably meant to be, as "a" or "a, b or c"; NULL if none is like it.
 * The caller frees the text. */
char *names_guess(const struct strings *names, const char *word);
/* Whether one or two slips of the hand would turn one of the names into `word`. */
bool names_have_slip(const char *const *names, const char *word);
/* ERROR_INPUT: "'WORD' is not WHAT", with the guess, or else with all the names. Returns -1. */
int names_refuse(const struct strings *names, const char *word, const char *what,
                 struct error *err);
/* Adds the guess, if there is one, to an error about a word that need not have been a name.
 * Returns -1. */
int names_hint(const char *const *names, const char *word, struct error *err);
/* The position of `word` in a NULL-terminated list, or else as names_refuse. */
int names_find(const char *const *names, const char *word, const char *what, struct error *err);
/* As "a", "a or b", "a, b or c". The caller frees the text. */
NEVER_NULL char *names_join(const struct strings *names);
