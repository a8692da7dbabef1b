#include "lab/judge/shortfall.h"

#include <string.h>

/* By stream, the length at its first epoch. */
static json_t *list_lengths(const struct account *account)
{
    json_t *lengths = json_object(), *note;
    size_t i;
    json_array_foreach (account->notes, i, note) {
        const char *stream = json_get_string(note, "stream");
        if (note_is(note, "epoch") && !json_object_get(lengths, stream))
            json_object_set_new_nocheck(lengths, stream,
                                        json_integer(json_get_integer(note, "length")));
    }
    return lengths;
}

static struct shortfall find_shorter(const struct account *account, const struct account *control)
{
    AUTO_JSON json_t *lengths = list_lengths(account), *due = list_lengths(control);
    const char *stream;
    json_t *length;
    json_object_foreach (lengths, stream, length) {
        if (json_integer_value(length) < json_get_integer(due, stream))
            return (struct shortfall){.length = json_integer_value(length),
                                      .due = json_get_integer(due, stream)};
    }
    return (struct shortfall){0};
}

bool have_equal_lengths(const struct account *first, const struct account *second)
{
    return !find_shorter(first, second).due && !find_shorter(second, first).due;
}

/* A script may well print the name of every file. */
static bool says_anew(const struct evidence *evidence, const char *words)
{
    const struct text *now = &evidence->trial.output, *usual = &evidence->controls[0].output;
    return memmem(text_get(now), now->length, words, strlen(words)) &&
           !memmem(text_get(usual), usual->length, words, strlen(words));
}

struct shortfall shortfall_of(const struct evidence *evidence)
{
    struct shortfall found = find_shorter(&evidence->trial.account, &evidence->controls[0].account);
    if (!found.due)
        return found;
    const struct damage_list *damage = &evidence->trial.launch.damage;
    size_t named = 0, unnamed = 0;
    for (size_t i = 0; i < damage->count; i++) {
        bool is_named = says_anew(evidence, basename(damage->files[i].path));
        named += is_named;
        unnamed += !is_named && damage->files[i].was_opened;
    }
    found.names_files = named && !unnamed;
    AUTO_FAULTS struct faults faults = spec_faults(evidence->spec);
    for (size_t i = 0; i < faults.count; i++) {
        const struct fault *fault = &faults.items[i];
        if (fault->action == ACTION_ERROR || fault->action == ACTION_UNLINK)
            found.names_error |= says_anew(
                evidence, strerror(fault->action == ACTION_ERROR ? (int)fault->value : ENOENT));
    }
    return found;
}
