#include "faults/data/spec.h"

#include "base/files.h"
#include "base/names.h"
#include "base/units.h"
#include "faults/data/damage.h"

#include <string.h>

const char *const damage_filter_names[] = {"count", "fraction", "path", "at", NULL};

/* Ends the word at its "=", and returns what followed; NULL if it has none. */
static const char *split_value(char *word)
{
    strsep(&word, "=");
    return word;
}

static int parse_position(const char *text, struct position *position, struct error *err)
{
    if (position->unit != POSITION_UNSET)
        return error_set(err, ERROR_INPUT, "the position is given twice");
    position->unit = ends_with(text, "%") ? POSITION_FRACTION : POSITION_BYTES;
    if (position->unit == POSITION_BYTES)
        return parse_size(text, &position->bytes, err);
    if (parse_fraction(text, &position->fraction, err) < 0 || position->fraction >= 1)
        return error_set(err, ERROR_INPUT, "'%s' is not a percentage below 100%%", text);
    return 0;
}

static int parse_value(const char *text, struct damage_spec *spec, struct error *err)
{
    int64_t *amount = &spec->parameters.amount;
    switch (spec->kind->value) {
    case VALUE_POSITION:
        return parse_position(text, &spec->parameters.at, err);
    case VALUE_BITS:
        return parse_integer(text, 1, INT32_MAX, amount, err);
    case VALUE_BYTES:
        if (parse_size(text, amount, err) < 0)
            return -1;
        return *amount > 0 ? 0 : error_set(err, ERROR_INPUT, "0 bytes would change nothing");
    default:
        return error_set(err, ERROR_INPUT, "%s takes no value", spec->kind->name);
    }
}

static int parse_kind(char *word, struct damage_spec *spec, struct error *err)
{
    const char *value = split_value(word);
    AUTO_STRINGS struct strings names = {0};
    for (const struct damage_kind *kind = damage_kinds; kind->name; kind++) {
        if (strcmp(kind->name, word) == 0) {
            spec->kind = kind;
            spec->parameters.amount = kind->default_amount;
            return value ? parse_value(value, spec, err) : 0;
        }
        strings_add(&names, kind->name);
    }
    names_refuse(&names, word, "a kind of damage", err);
    return -1;
}

static int parse_quantity(const char *name, const char *value, struct damage_spec *spec,
                          struct error *err)
{
    if (spec->count > 0 || spec->fraction > 0)
        return error_set(err, ERROR_INPUT, "give count or fraction, once");
    if (strcmp(name, "count") == 0)
        return parse_integer(value, 1, INT64_MAX, &spec->count, err);
    if (parse_fraction(value, &spec->fraction, err) < 0)
        return -1;
    return spec->fraction > 0 ? 0 : error_set(err, ERROR_INPUT, "fraction=0 would damage nothing");
}

static int parse_filter(char *name, struct damage_spec *spec, struct error *err)
{
    const char *value = split_value(name);
    if (names_find(damage_filter_names, name, "a filter", err) < 0)
        return -1;
    if (!value || !*value)
        return error_set(err, ERROR_INPUT, "%s needs a value", name);
    if (strcmp(name, "at") == 0) {
        if (!spec->kind->takes_position)
            return error_set(err, ERROR_INPUT, "at does not apply to %s", spec->kind->name);
        return parse_position(value, &spec->parameters.at, err);
    }
    if (strcmp(name, "path") != 0)
        return parse_quantity(name, value, spec, err);
    if (spec->glob)
        return error_set(err, ERROR_INPUT, "path is given twice");
    spec->glob = xstrdup(value);
    return 0;
}

int damage_spec_parse(const char *text, struct damage_spec *spec, struct error *err)
{
    *spec = (struct damage_spec){0};
    AUTO_FREE char *copy = xstrdup(text);
    char *rest = copy;
    int result = parse_kind(strsep(&rest, ":"), spec, err);
    while (result == 0 && rest)
        result = parse_filter(strsep(&rest, ":"), spec, err);
    if (result < 0) {
        error_prefix(err, "damage '%s'", text);
        return -1;
    }
    if (spec->count == 0 && spec->fraction == 0)
        spec->count = 1;
    return 0;
}

void damage_spec_free(struct damage_spec *spec)
{
    free(take_pointer(&spec->glob));
}

bool damage_spec_matches(const struct damage_spec *spec, const char *path)
{
    return !spec->glob || path_tail_matches(path, spec->glob);
}

int damage_spec_check(const char *spec, struct error *err)
{
    CLEANUP(damage_spec_free) struct damage_spec parsed = {0};
    return damage_spec_parse(spec, &parsed, err);
}
