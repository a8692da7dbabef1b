/* Not getopt_long: it accepts abbreviations, which a later release's new option would break. */
#include "cli/options.h"

#include "base/files.h"
#include "base/names.h"
#include "cli/complete.h"
#include "cli/help.h"

#include <string.h>

void arguments_free(struct arguments *arguments)
{
    strings_free(&arguments->operands);
    strings_free(&arguments->command);
    strings_free(&arguments->options);
}

void arguments_refuse_operands(const struct arguments *arguments)
{
    if (arguments->operands.count)
        command_usage_error("'%s' is not an option; the command goes after --",
                            arguments->operands.items[0]);
}

void option_names(const struct option_spec *const *tables, struct strings *names)
{
    for (; *tables; tables++) {
        for (const struct option_spec *spec = *tables; spec->name; spec++)
            strings_adopt(names, xformat("--%s", spec->name));
    }
    strings_add(names, "--help");
}

static bool program_exists(const char *name)
{
    AUTO_FREE char *path = program_find(name);
    return path != NULL;
}

static _Noreturn void refuse_option(const struct command *command,
                                    const struct option_spec *const *tables, const char *word,
                                    const struct arguments *so_far)
{
    /* As in "run python train.py --lr 3". */
    if (so_far->operands.count > 0 && strstr(command->usage, "-- COMMAND") &&
        program_exists(so_far->operands.items[0]))
        command_usage_error("unknown option %s; a command, with its own options, goes after --",
                            word);
    AUTO_STRINGS struct strings names = {0};
    option_names(tables, &names);
    const char *guess = names_guess(&names, word);
    if (guess)
        command_usage_error("unknown option %s; did you mean %s?", word, guess);
    command_usage_error("unknown option %s; see 'loaderlab %s --help'", word, command->name);
}

/* Parses the option at words[0] and returns how many words it took. */
static int parse_option(const struct command *command, const struct option_spec *const *tables,
                        char **words, struct arguments *arguments)
{
    const char *equals = strchrnul(words[0], '=');
    AUTO_FREE char *name = xstrndup(words[0], (size_t)(equals - words[0]));
    const struct option_spec *spec = option_find(tables, name);
    if (!spec)
        refuse_option(command, tables, name, arguments);
    const char *value;
    struct error err;
    int taken = option_take(spec, words, &value, &err);
    if (taken < 0)
        command_usage_error("%s", err.message);
    strings_adopt(&arguments->options,
                  spec->value_name ? xformat("%s=%s", name, value) : xstrdup(name));
    return taken;
}

struct arguments options_parse(const struct command *command, int argc, char **argv,
                               const struct option_spec *const *tables)
{
    if (argc > 1 && strcmp(argv[1], COMPLETE_FLAG) == 0) {
        complete_print(command, tables, argv + 2);
        exit(STATUS_AS_EXPECTED);
    }
    struct arguments arguments = {0};
    for (int i = 1; i < argc;) {
        const char *word = argv[i];
        if (strcmp(word, "--") == 0) {
            strings_add_all(&arguments.command, (const char *const *)argv + i + 1);
            break;
        }
        if (help_serve(word, command, tables))
            exit(STATUS_AS_EXPECTED);
        if (word[0] == '-' && word[1])
            i += parse_option(command, tables, argv + i, &arguments);
        else
            strings_add(&arguments.operands, argv[i++]);
    }
    return arguments;
}
