/* A command's description and option tables, rendered for a terminal or as a man page. */
#pragma once

#include "cli/options.h"

/* If `word` is -h, --help or --help=man, prints that. `tables` is NULL if there are no options. */
bool help_serve(const char *word, const struct command *command,
                const struct option_spec *const *tables);
