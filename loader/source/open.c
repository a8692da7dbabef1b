/* Tells what kind of dataset a path names, and has it indexed. */
#include "loader/common/fail.h"
#include "loader/source/folder.h"
#include "loader/source/list.h"
#include "loader/source/paths.h"
#include "loader/source/pattern.h"
#include "loader/source/recognise.h"
#include "loader/source/shards.h"

#include <string.h>

enum {
    MOST_PREVIEWS = 32 /* for each shard */
};

/* As "train-000.tar" and "train-017.tar" do, but "train.rec" and "val.rec" do not. */
static bool differ_only_in_numbers(const char *a, const char *b)
{
    for (;; a++, b++) {
        a += strspn(a, "0123456789");
        b += strspn(b, "0123456789");
        if (*a != *b || !*a)
            return *a == *b;
    }
}

static int index_directory(struct builder *builder, const char *path,
                           const struct source_options *options, ll_error *err)
{
    AUTO_DIRECTORY struct directory top = {0};
    AUTO_NAMES struct names shards = {0};
    if (directory_read(path, &top, err) < 0 || folder_index(builder, path, &top, err) < 0)
        return -1;
    for (size_t i = 0; i < names_count(&top.files); i++) {
        const char *name = names_at(&top.files, i);
        if (name[0] != '.' && is_shard_name(name) && names_add(&shards, name, err) < 0)
            return -1;
    }
    /* An archive often lies beside the images that came out of it; a few are only previews. */
    if (builder_count(builder) > MOST_PREVIEWS * names_count(&shards))
        return 0;
    if (names_count(&shards) == 0)
        return loader_fail(err, LL_E_DATASET, path, "%s holds no images and no shards", path);
    const char *first = names_at(&shards, 0);
    if (builder_count(builder) > 0)
        return loader_fail(err, LL_E_DATASET, path,
                           "%s holds both images and shards, such as %s. Name the shards by a "
                           "pattern, or move one kind away",
                           path, first);
    for (size_t i = 1; i < names_count(&shards); i++)
        if (!differ_only_in_numbers(first, names_at(&shards, i)))
            return loader_fail(err, LL_E_DATASET, path,
                               "%s holds %s and %s, which may be different splits. Name one file, "
                               "or several by a pattern",
                               path, first, names_at(&shards, i));
    return shards_index(builder, path, &shards, options, err);
}

static int index_file(struct builder *builder, const char *path,
                      const struct source_options *options, ll_error *err)
{
    AUTO_STORED_FILE struct stored_file file = STORED_FILE_CLOSED;
    enum file_type type;
    if (stored_file_open(&file, path, err) < 0 || file_recognise(&file, &type, err) < 0)
        return -1;
    if (type == FILE_IMAGE)
        return loader_fail(err, LL_E_DATASET, path, "%s is one image. Name its folder", path);
    if (path_has_suffix(path, (const char *const[]){".idx", NULL}))
        return loader_fail(err, LL_E_DATASET, path, "%s is an index. Name its .rec file", path);
    const char *name = strrchr(path, '/') + 1;
    char root[PATH_MAX];
    snprintf(root, sizeof root, "%.*s", (int)(name - path), path);
    if (type == FILE_OTHER) {
        if (options->root && path_absolute(root, options->root, err) < 0)
            return -1;
        return list_index(builder, &file, root, options->encoding, err);
    }
    stored_file_close(&file);
    AUTO_NAMES struct names shards = {0};
    if (names_add(&shards, name, err) < 0)
        return -1;
    return shards_index(builder, root, &shards, options, err);
}

static int index_pattern(struct builder *builder, const char *pattern,
                         const struct source_options *options, ll_error *err)
{
    char root[PATH_MAX];
    AUTO_NAMES struct names shards = {0};
    if (pattern_expand(pattern, root, &shards, err) < 0)
        return -1;
    return shards_index(builder, root, &shards, options, err);
}

static int index_path(struct builder *builder, const char *given,
                      const struct source_options *options, ll_error *err)
{
    char path[PATH_MAX];
    enum path_kind kind;
    if (!given[0])
        return loader_fail(err, LL_E_DATASET, NULL, "the dataset's path is empty");
    if (path_absolute(path, given, err) < 0 || path_classify(path, &kind, err) < 0)
        return -1;
    if (kind == PATH_DIRECTORY)
        return index_directory(builder, path, options, err);
    if (kind != PATH_MISSING)
        return index_file(builder, path, options, err);
    if (strstr(given, "://") || strncmp(given, "pipe:", 5) == 0)
        return loader_fail(err, LL_E_DATASET, given,
                           "%s is not a local path. Download or mount the dataset", given);
    if (is_pattern(given))
        return index_pattern(builder, given, options, err);
    errno = ENOENT;
    return loader_fail_errno(err, LL_E_DATASET, given, "there is no dataset at %s", given);
}

struct source *source_open(const char *path, const struct source_options *options, ll_error *err)
{
    static const struct source_options defaults;
    options = options ? options : &defaults;
    AUTO_BUILDER struct builder builder = {0};
    if (index_path(&builder, path, options, err) < 0)
        return NULL;
    if (builder_count(&builder) == 0 && !options->on_damaged_shard) {
        loader_fail(err, LL_E_DATASET, path, "%s holds no images", path);
        return NULL;
    }
    AUTO_FREE struct index_header *index = builder_finish(&builder, err);
    struct source *source = index ? source_attach(index, index->bytes, err) : NULL;
    if (source)
        source->owned = take_pointer(&index);
    return source;
}
