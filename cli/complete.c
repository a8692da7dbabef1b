#include "cli/complete.h"

#include <string.h>

/* Offers each name that would finish `word`, after the first `kept` bytes of that. */
static void print_answer(const char *kind, const struct strings *names, const char *word,
                         size_t kept)
{
    puts(kind);
    for (size_t i = 0; i < names->count; i++) {
        if (starts_with(names->items[i], word + kept))
            printf("%.*s%s\n", (int)kept, word, names->items[i]);
    }
}

void complete_print_words(const struct strings *names, const char *word)
{
    print_answer("words", names, word, 0);
}

static const char *kind_of(const char *value_name)
{
    if (strcmp(value_name, "DIR") == 0)
        return "directories";
    static const char *const paths[] = {"FILE", "PATH", "PROGRAM", "SRC"};
    for (size_t i = 0; i < ARRAY_LENGTH(paths); i++) {
        if (strstr(value_name, paths[i]))
            return "files";
    }
    return "words";
}

/* `value` is the end of `word`. */
static void print_values(const struct option_spec *spec, const char *word, const char *value)
{
    const char *comma = ends_with(spec->value_name, ",...") ? strrchr(value, ',') : NULL;
    if (comma)
        value = comma + 1;
    AUTO_STRINGS struct strings names = {0};
    if (spec->choices)
        strings_add_all(&names, spec->choices);
    if (spec->complete)
        spec->complete(&names, value);
    print_answer(kind_of(spec->value_name), &names, word, (size_t)(value - word));
}

void complete_print(const struct command *command, const struct option_spec *const *tables,
                    char **words)
{
    const struct option_spec *waiting = NULL;
    for (; words[0] && words[1]; words++) {
        const struct option_spec *spec = waiting ? NULL : option_find(tables, words[0]);
        waiting =
            spec && spec->value_name && !spec->implied && !strchr(words[0], '=') ? spec : NULL;
    }
    const char *word = words[0] ? words[0] : "", *equals = strchr(word, '=');
    const struct option_spec *joined = equals ? option_find(tables, word) : NULL;
    AUTO_STRINGS struct strings names = {0};
    if (waiting) {
        print_values(waiting, word, word);
    } else if (joined && joined->value_name) {
        print_values(joined, word, equals + 1);
    } else if (*word == '-') {
        option_names(tables, &names);
        complete_print_words(&names, word);
    } else if (command->complete) {
        command->complete(&names, word);
        complete_print_words(&names, word);
    } else {
        puts("files");
    }
}
