#include "lab/judge/deletions.h"

#include "base/files.h"

#include <fnmatch.h>
#include <string.h>

static bool is_list_name(const char *name)
{
    return fnmatch("*.@(csv|tsv|txt|lst|json|jsonl)", name, FNM_CASEFOLD | FNM_EXTMATCH) == 0;
}

/* By base name, since a list's paths may start anywhere. */
static bool names_deleted_file(const char *list, const struct damage_list *damage)
{
    struct error unreadable;
    AUTO_TEXT struct text contents = {0};
    if (!is_list_name(list) || file_read(list, &contents, &unreadable) < 0)
        return false;
    for (size_t i = 0; i < damage->count; i++) {
        if (damage->files[i].deleted &&
            strstr(text_get(&contents), basename(damage->files[i].path)))
            return true;
    }
    return false;
}

/* As a word of its own, after an option's "=", or within a line for the shell. */
static bool is_given_list(const struct strings *command, const struct damage_list *damage)
{
    for (size_t i = 0; i < command->count; i++) {
        if (names_deleted_file(command->items[i], damage))
            return true;
        AUTO_FREE char *copy = xstrdup(command->items[i]);
        for (char *rest = copy, *piece; (piece = strsep(&rest, " =<;'\""));) {
            if (names_deleted_file(piece, damage))
                return true;
        }
    }
    return false;
}

static char *find_list_in(const char *data, const struct damage_list *damage)
{
    struct error unreadable;
    AUTO_STRINGS struct strings names = {0};
    directory_list(data, &names, &unreadable);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = path_below(data, names.items[i]);
        if (names_deleted_file(path, damage))
            return take_pointer(&path);
    }
    return NULL;
}

void deletions_survey(const struct spec *spec, const struct damage_list *damage,
                      struct deletions *deletions)
{
    /* By the names that loaders give a file: from the dataset's root, or by its whole path. */
    for (size_t i = 0; i < damage->count; i++) {
        if (!damage->files[i].deleted)
            continue;
        strings_add(&deletions->excused, damage->files[i].path);
        strings_adopt(&deletions->excused, path_below(spec->data, damage->files[i].path));
    }
    if (deletions->excused.count == 0)
        return;
    if (is_given_list(&spec->command, damage))
        strings_free(&deletions->excused);
    else
        deletions->doubtful_list = find_list_in(spec->data, damage);
}

void deletions_free(struct deletions *deletions)
{
    strings_free(&deletions->excused);
    free(deletions->doubtful_list);
}
