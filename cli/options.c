/* Not getopt_long: it accepts abbreviations, which a later release's new option would break. */
#include "cli/options.h"

#include "base/files.h"
#include "base/names.h"
#include "base/units.h"
#include "cli/complete.h"
#include "cli/help.h"

#include <libgen.h>
#include <string.h>

int option_flag(const struct option_spec *spec, const char *value, struct error *err)
{
    (void)value, (void)err;
    *(bool *)spec->target = true;
    return 0;
}

int option_string(const struct option_spec *spec, const char *value, struct error *err)
{
    if (!*value)
        return error_set(err, ERROR_INPUT, "the value is empty");
    *(const char **)spec->target = value;
    return 0;
}

int option_repeated(const struct option_spec *spec, const char *value, struct error *err)
{
    (void)err;
    strings_add(spec->target, value);
    return 0;
}

int option_integer(const struct option_spec *spec, const char *value, struct error *err)
{
    return parse_integer(value, spec->min, spec->max, spec->target, err);
}

static int check_minimum(const struct option_spec *spec, const char *value, struct short_text least,
                         struct error *err)
{
    if (*(int64_t *)spec->target < spec->min)
        return error_set(err, ERROR_INPUT, "%s is too small: the least is %s", value, least.text);
    return 0;
}

int option_size(const struct option_spec *spec, const char *value, struct error *err)
{
    if (parse_size(value, spec->target, err) < 0)
        return -1;
    return check_minimum(spec, value, format_size_flag(spec->min), err);
}

int option_duration(const struct option_spec *spec, const char *value, struct error *err)
{
    if (parse_duration(value, spec->target, err) < 0)
        return -1;
    return check_minimum(spec, value, format_duration(spec->min), err);
}

int option_choice(const struct option_spec *spec, const char *value, struct error *err)
{
    int index = names_find(spec->choices, value, "one of its values", err);
    if (index < 0)
        return -1;
    *(int *)spec->target = index;
    return 0;
}

int option_choices(const struct option_spec *spec, const char *value, struct error *err)
{
    AUTO_STRINGS struct strings names = {0};
    strings_split(&names, value, ',');
    for (size_t i = 0; i < names.count; i++) {
        int index = names_find(spec->choices, names.items[i], "one of its values", err);
        if (index < 0)
            return -1;
        *(unsigned *)spec->target |= 1U << index;
    }
    return 0;
}

/* Checked now, so that a typing mistake does not cost the result of a long run. */
int option_output(const struct option_spec *spec, const char *value, struct error *err)
{
    AUTO_FREE char *copy = xstrdup(value);
    if (strcmp(value, "-") != 0) {
        if (is_directory(value))
            return error_set(err, ERROR_INPUT, "%s is a directory", value);
        if (access(value, W_OK) < 0 && (errno != ENOENT || access(dirname(copy), W_OK) < 0))
            return error_errno(err, ERROR_INPUT, "cannot write %s", value);
    }
    return option_string(spec, value, err);
}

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

const struct option_spec *option_find(const struct option_spec *const *tables, const char *word)
{
    AUTO_FREE char *name = xstrndup(word, strcspn(word, "="));
    for (; *tables && starts_with(name, "--"); tables++) {
        for (const struct option_spec *spec = *tables; spec->name; spec++) {
            if (strcmp(spec->name, name + 2) == 0)
                return spec;
        }
    }
    return NULL;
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
    if (*equals && !spec->value_name)
        command_usage_error("%s takes no value", name);

    bool takes_next = spec->value_name && !*equals;
    if (takes_next && (!words[1] || strcmp(words[1], "--") == 0))
        command_usage_error("%s needs a value: %s", name, spec->value_name);
    const char *value = takes_next ? words[1] : *equals ? equals + 1 : "";
    struct error err;
    if (spec->parse(spec, value, &err) < 0)
        command_usage_error("%s: %s", name, err.message);
    strings_adopt(&arguments->options,
                  spec->value_name ? xformat("%s=%s", name, value) : xstrdup(name));
    return 1 + takes_next;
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
