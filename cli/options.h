/* A command line, parsed by tables of options (base/option.h). */
#pragma once

#include "cli/command.h"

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
