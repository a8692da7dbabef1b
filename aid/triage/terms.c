#include "aid/triage/terms.h"

#include "base/units.h"

#include <string.h>

struct terms terms_new(void)
{
    return (struct terms){.phrases = phrases_new(), .ids = json_object()};
}

void terms_free(struct terms *terms)
{
    for (size_t i = 0; i < terms->count; i++) {
        regex_free(terms->items[i].regex);
        free(terms->items[i].members);
    }
    free(terms->items);
    phrases_free(terms->phrases);
    json_decref(terms->ids);
}

static term_id append(struct terms *terms, struct term term)
{
    terms->items = xrealloc(terms->items, terms->count + 1, sizeof term);
    terms->items[terms->count] = term;
    return terms->count++;
}

static int parse_comparison(const char *spelling, struct term *term, struct error *err)
{
    int key_length = (int)strcspn(spelling + 1, " \\");
    const char *relation = spelling + 1 + key_length;
    if (!starts_with(relation, " < ") && !starts_with(relation, " > "))
        return error_set(err, ERROR_INPUT, "\"%s\" is not of the form \"#key < 64m\"", spelling);
    if (parse_size(relation + 3, &term->bound, err) < 0)
        return error_prefix(err, "\"%s\"", spelling);
    term->kind = relation[1] == '<' ? TERM_BELOW : TERM_ABOVE;
    AUTO_FREE char *pattern = xformat("\\Q%.*s\\E:\\s\\K\\d{1,18}", key_length, spelling + 1);
    term->regex = regex_compile(pattern, REGEX_PLAIN, err);
    return term->regex ? 0 : -1;
}

static int parse_spelling(struct terms *terms, const char *spelling, struct term *term,
                          struct error *err)
{
    if (spelling[0] == '@')
        return error_set(err, ERROR_INPUT, "the clue %s is not defined above its use", spelling);
    if (spelling[0] == '#')
        return parse_comparison(spelling, term, err);
    if (strlen(spelling) < 3 || spelling[0] != '/' || !ends_with(spelling, "/"))
        return phrases_add(terms->phrases, spelling, terms->count, err);
    AUTO_FREE char *pattern = xstrndup(spelling + 1, strlen(spelling) - 2);
    term->kind = TERM_REGEX;
    term->regex = regex_compile(pattern, REGEX_WORDS, err);
    return term->regex ? 0 : -1;
}

static int add_group(struct terms *terms, const json_t *list, term_id *id, struct error *err)
{
    size_t count = json_array_size(list);
    if (count == 0)
        return error_set(err, ERROR_INPUT, "a term must be a string or a list of terms");
    AUTO_FREE term_id *members = xcalloc(count, sizeof *members);
    for (size_t i = 0; i < count; i++) {
        if (terms_add(terms, json_array_get(list, i), &members[i], err) < 0)
            return -1;
    }
    struct term group = {TERM_GROUP, .members = take_pointer(&members), .member_count = count};
    *id = append(terms, group);
    return 0;
}

int terms_add(struct terms *terms, const json_t *source, term_id *id, struct error *err)
{
    *id = NO_TERM;
    if (!source)
        return 0;
    const char *spelling = json_string_value(source);
    if (!spelling)
        return add_group(terms, source, id, err);
    const json_t *known = json_object_get(terms->ids, spelling);
    if (known) {
        *id = (term_id)json_integer_value(known);
        return 0;
    }
    struct term term = {.kind = TERM_PHRASE};
    if (parse_spelling(terms, spelling, &term, err) < 0)
        return -1;
    *id = append(terms, term);
    json_object_set_new(terms->ids, spelling, json_integer((json_int_t)*id));
    return 0;
}

void terms_name(struct terms *terms, const char *name, term_id id)
{
    AUTO_FREE char *spelling = xformat("@%s", name);
    json_object_set_new(terms->ids, spelling, json_integer((json_int_t)id));
}
