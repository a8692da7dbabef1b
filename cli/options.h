/* Options as a table, from which parsing, --help, the man pages and completion follow. */
#pragma once

#include "base/strings.h"
#include "cli/command.h"

#include <stdint.h>

struct option_spec;
typedef int option_parser(const struct option_spec *spec, const char *value, struct error *err);

struct option_spec {
    const char *name;       /* without the dashes; NULL ends a table */
    const char *value_name; /* NULL if it takes no value */
    const char *help;       /* with the default in brackets */
    option_parser *parse;
    void *target;
    int64_t min, max;           /* for option_integer; min also for sizes and durations */
    const char *const *choices; /* NULL-terminated; help lists them after its text */
    completer *complete;        /* for values that are neither choices nor paths */
    const char *heading;        /* in help, a group of options begins here */
};

option_parser option_flag;     /* bool */
option_parser option_string;   /* const char *, pointing into argv */
option_parser option_repeated; /* struct strings */
option_parser option_integer;  /* int64_t */
option_parser option_size;     /* int64_t bytes */
option_parser option_duration; /* int64_t nanoseconds */
option_parser option_choice;   /* int, or an enum: the index of the choice */
option_parser option_choices;  /* unsigned: a bit for each choice in a list with commas */
option_parser option_output;   /* const char *: "-", or a file that can be made */

#define OPTION_ENCODING(name)                                                              \
    {                                                                                      \
        "encoding", "NAME",                                                                \
            "the text's encoding, such as cp1252, if no byte-order mark gives it (UTF-8)", \
            option_string, .target = (name)                                                \
    }

#define OPTION_JSON(path)                                                                \
    {                                                                                    \
        "json", "FILE", "write the result as JSON; - is standard output", option_output, \
            .target = (path)                                                             \
    }

/* `word` is "--name" or "--name=value", and NULL ends `tables`. NULL if there is no such option. */
const struct option_spec *option_find(const struct option_spec *const *tables, const char *word);
/* Adds each as "--name". */
void option_names(const struct option_spec *const *tables, struct strings *names);

struct arguments {
    struct strings operands; /* before "--" */
    struct strings command;  /* after "--" */
    struct strings options;  /* each option as given, as "--name" or "--name=value" */
};

#define AUTO_ARGUMENTS CLEANUP(arguments_free)
void arguments_free(struct arguments *arguments);
/* For a subcommand whose only words follow "--": exits with one line if there are others. */
void arguments_refuse_operands(const struct arguments *arguments);

/* Parses by one or more tables. Exits after --help, and with one line on wrong usage. */
#define OPTIONS_PARSE(command, argc, argv, ...) \
    options_parse(command, argc, argv, (const struct option_spec *const[]){__VA_ARGS__, NULL})
struct arguments options_parse(const struct command *command, int argc, char **argv,
                               const struct option_spec *const *tables);
