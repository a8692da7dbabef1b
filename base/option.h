/* An option as a row of a table, from which parsing, --help, the man pages and completion follow.
 */
#pragma once

#include "base/strings.h"

#include <stdint.h>

struct option_spec;
typedef int option_parser(const struct option_spec *spec, const char *value, struct error *err);
/* Adds the values that may stand where `word` is being typed. */
typedef void completer(struct strings *values, const char *word);

struct option_spec {
    const char *name;       /* without the dashes; NULL ends a table */
    const char *value_name; /* NULL if it takes no value */
    const char *help;       /* with the default in brackets */
    option_parser *parse;
    void *target;
    int64_t min, max;           /* for option_integer; min also for durations */
    const char *const *choices; /* NULL-terminated; help lists them after its text */
    completer *complete;        /* for values that are neither choices nor paths */
    const char *implied;        /* the value when none is given; any other then needs an = */
    const char *heading;        /* in help, a group of options begins here */
};

option_parser option_flag;     /* bool */
option_parser option_string;   /* const char *, pointing into the words that were parsed */
option_parser option_repeated; /* struct strings */
option_parser option_integer;  /* int64_t */
option_parser option_duration; /* int64_t nanoseconds */
option_parser option_choice;   /* int, or an enum: the index of the choice */
option_parser option_choices;  /* unsigned: a bit for each choice in a list with commas */
option_parser option_output;   /* const char *: "-", or a file that can be made */

/* `word` is "--name" or "--name=value", and NULL ends `tables`. NULL if there is no such option. */
const struct option_spec *option_find(const struct option_spec *const *tables, const char *word);
/* Parses the option that words[0] names, and gives its value. Returns how many words it took. */
int option_take(const struct option_spec *option, char *const *words, const char **value,
                struct error *err);
