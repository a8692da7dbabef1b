/* Answers the shell's completion (completion.bash) from the option tables.
 *
 * The question is "loaderlab --complete WORD...", where the last word is the unfinished one. The
 * answer's first line is "words", "files" or "directories"; whole words to offer follow it. */
#pragma once

#include "cli/options.h"

#define COMPLETE_FLAG "--complete"

/* `words` follow the command's name; NULL ends them. */
void complete_print(const struct command *command, const struct option_spec *const *tables,
                    char **words);
/* Offers those of `names` that begin with `word`. */
void complete_print_words(const struct strings *names, const char *word);
