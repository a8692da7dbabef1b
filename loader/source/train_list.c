#include "loader/source/train_list.h"

#include "loader/common/fail.h"
#include "loader/source/list.h"
#include "loader/source/vocabulary.h"

#include <string.h>

enum {
    NAMES_WITH_SPLITS = 3 /* as in "val/val/labels_val.csv" */
};

/* Puts `word` for each other split's name after the first `kept` bytes. Returns whether it did. */
static bool rename_splits(const char *path, size_t kept, const char *word, char train[PATH_MAX])
{
    snprintf(train, PATH_MAX, "%.*s", (int)kept, path);
    const char *rest = path + kept;
    size_t length;
    for (const char *split; (split = find_split(rest, &length)); rest = split + length) {
        if (strncasecmp(split, "train", strlen("train")) == 0)
            return false;
        append_text(train, PATH_MAX, "%.*s%s", (int)(split - rest), rest, word);
    }
    append_text(train, PATH_MAX, "%s", rest);
    return rest != path + kept;
}

int find_train_split(const char *path, char train[PATH_MAX], ll_error *err)
{
    const char *slash = path + strlen(path) - 1;
    for (int i = 0; i < NAMES_WITH_SPLITS && (slash = memrchr(path, '/', (size_t)(slash - path)));
         i++)
        for (const char *const *word = WORDS("train", "Train", "TRAIN", "training", "Training");
             *word; word++) {
            enum path_kind kind = PATH_MISSING;
            if (rename_splits(path, (size_t)(slash - path), *word, train) &&
                path_classify(train, &kind, err) < 0)
                return -1;
            if (kind != PATH_MISSING)
                return 1;
        }
    return 0;
}

/* The first of their classes that we lack, if all of ours are theirs and some come after it. */
static bool find_lacking(const struct classes *ours, const struct classes *theirs,
                         const char **lacking)
{
    const char *last = "";
    for (size_t i = 0; i < names_count(&ours->names); i++) {
        const char *name = names_at(&ours->names, i);
        if (!classes_contain(theirs, name))
            return false;
        last = strcmp(name, last) > 0 ? name : last;
    }
    for (size_t i = 0; i < names_count(&theirs->names); i++) {
        const char *name = names_at(&theirs->names, i);
        if (strcmp(name, *lacking ?: last) < 0 && !classes_contain(ours, name))
            *lacking = name;
    }
    return *lacking != NULL;
}

int compare_with_train_list(const struct builder *builder, const char *path, const char *root,
                            const struct request *request, ll_error *err)
{
    char train[PATH_MAX];
    if (names_count(&builder->classes.names) == 0 || builder->classes.are_given ||
        request->kind != LABEL_UNSTATED || request->filters.length > 0 ||
        find_train_split(path, train, err) <= 0)
        return 0;
    char beside[PATH_MAX];
    snprintf(beside, sizeof beside, "%.*s", (int)(basename(train) - train), train);
    AUTO_STORED_FILE struct stored_file file = STORED_FILE_CLOSED;
    AUTO_BUILDER struct builder theirs = {0};
    /* There may be no such list, or one that is read otherwise. */
    if (stored_file_open(&file, train, err) < 0 ||
        list_index(&theirs, &file, request->options->root ? root : beside, request, err) < 0)
        return err->code == LL_E_RESOURCE ? -1 : 0;
    const char *lacking = NULL;
    if (!find_lacking(&builder->classes, &theirs.classes, &lacking))
        return 0;
    return loader_fail(err, LL_E_DATASET, path,
                       "%s has no sample of the class \"%.200s\", which %s has, so the classes "
                       "after it would get other numbers. Name them all with --classes, as in "
                       "classes=train.classes; or add :name to --label to number them apart",
                       path, lacking, train);
}
