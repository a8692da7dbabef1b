/* A subcommand, and what all of them share: exit statuses, error lines and --json. */
#pragma once

#include "base/option.h"

#include <jansson.h>
#include <stdio.h>

/* Beside these, each enum error_kind is a status. */
enum {
    STATUS_AS_EXPECTED = 0,
    STATUS_NOT_AS_EXPECTED = 1,
    STATUS_INCONCLUSIVE = 3,
};

/* Its --help and its man page are made from this, and from its option tables. */
struct command {
    const char *name;     /* all that follows "loaderlab", as "data make" */
    const char *summary;  /* one line */
    const char *usage;    /* what follows the name; one form a line */
    const char *details;  /* one paragraph a line; may be NULL */
    const char *examples; /* one command, or comment, a line */
    const char *page;     /* where in docs/ there is more; may be NULL */
    /* argv[0] is the name. Returns the exit status. */
    int (*run)(const struct command *self, int argc, char **argv);
    const struct command *const *subcommands; /* for `dispatch`; NULL ends them */
    completer *complete;                      /* for its operands, unless they are files */
};

/* The last word of its name. */
const char *command_word(const struct command *command);
/* "loaderlab data make", with `separator` between the words. The caller frees it. */
NEVER_NULL char *command_title(const struct command *command, char separator);
/* Prints the error as one line and returns its exit status. */
int command_fail(const struct error *err);
/* Prints one line and exits with status 2: for use before anything needs cleaning up. */
PRINTF_LIKE(1) _Noreturn void command_usage_error(const char *format, ...);
/* If it is set, that calls it first. */
extern void (*command_on_usage_error)(void);
/* Where text for people goes: stderr if --json has taken stdout. */
FILE *command_text_stream(const char *json_path);
/* Serves --json: NULL writes nothing, "-" is stdout. */
int command_write_json(const char *json_path, const json_t *value, struct error *err);
