#include "base/option.h"

#include "base/files.h"
#include "base/names.h"
#include "base/units.h"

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

int option_duration(const struct option_spec *spec, const char *value, struct error *err)
{
    if (parse_duration(value, spec->target, err) < 0)
        return -1;
    if (*(int64_t *)spec->target < spec->min)
        return error_set(err, ERROR_INPUT, "%s is too small: the least is %s", value,
                         format_duration(spec->min).text);
    return 0;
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

int option_take(const struct option_spec *option, char *const *words, const char **value,
                struct error *err)
{
    const char *equals = strchrnul(words[0], '=');
    if (*equals && !option->value_name)
        return error_set(err, ERROR_INPUT, "--%s takes no value", option->name);
    bool takes_next = option->value_name && !option->implied && !*equals;
    if (takes_next && (!words[1] || strcmp(words[1], "--") == 0))
        return error_set(err, ERROR_INPUT, "--%s needs a value: %s", option->name,
                         option->value_name);
    *value = takes_next ? words[1] : *equals ? equals + 1 : option->implied ? option->implied : "";
    if (option->parse(option, *value, err) < 0)
        return error_prefix(err, "--%s", option->name);
    return 1 + takes_next;
}
