/* Commands that only hold others: loaderlab itself, and loaderlab data. */
#pragma once

#include "cli/command.h"

/* The `run` of such a command: runs the one of its `subcommands` that argv[1] names. */
int dispatch(const struct command *self, int argc, char **argv);
