/* Tells what kind of dataset a path names, and has it indexed. */
#include "loader/common/fail.h"
#include "loader/source/folder.h"
#include "loader/source/list.h"
#include "loader/source/metadata.h"
#include "loader/source/numbering.h"
#include "loader/source/paths.h"
#include "loader/source/pattern.h"
#include "loader/source/recognise.h"
#include "loader/source/shards.h"
#include "loader/source/train_list.h"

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

static int index_shard_folder(struct builder *builder, const char *path, const struct names *shards,
                              const struct request *request, ll_error *err)
{
    const char *first = names_at(shards, 0);
    if (builder_count(builder) > 0)
        return loader_fail(err, LL_E_DATASET, path,
                           "%s holds both images and shards, such as %s. Name the shards by a "
                           "pattern, or move one kind away",
                           path, first);
    for (size_t i = 1; i < names_count(shards) && !request_label_is(request, "shard"); i++)
        if (!differ_only_in_numbers(first, names_at(shards, i)))
            return loader_fail(err, LL_E_DATASET, path,
                               "%s holds %s and %s, which may be different splits. Name one file, "
                               "or several by a pattern; or say --label shard if each is a class",
                               path, first, names_at(shards, i));
    return shards_index(builder, path, shards, request, err);
}

/* An archive often lies beside the images that came out of it; a few are only previews. */
static bool are_previews(const struct builder *builder, uint64_t archives)
{
    uint64_t images = builder_count(builder) + builder->summary.passed[PASSED_FILTERED].count;
    return archives > 0 && images <= MOST_PREVIEWS * archives;
}

static int refuse_other_data(const struct builder *builder, const char *path, ll_error *err)
{
    const struct passed *shards = &builder->summary.passed[PASSED_SHARDS];
    const struct passed *tables = &builder->summary.passed[PASSED_TABLES];
    const struct passed *foreign = &builder->summary.passed[PASSED_FOREIGN_IMAGES];
    char table[PATH_MAX];
    if (are_previews(builder, shards->count))
        return loader_fail(
            err, LL_E_DATASET, path,
            "%s has shards in its subfolders, such as %s. Name one subfolder, or the "
            "shards by a pattern%s",
            path, shards->first,
            builder_count(builder) ? "; or say --label folder to take the images" : "");
    /* As img2dataset writes them: 00000/ has the images of 00000.parquet. */
    snprintf(table, sizeof table, "%.*s/", (int)strcspn(tables->first, "."), tables->first);
    if (tables->count > 0 && builder_count(builder) > 0 &&
        strncmp(builder_string(builder, builder_sample(builder, 0)->name), table, strlen(table)) ==
            0)
        return loader_fail(err, LL_E_DATASET, path,
                           "%s has images in %.300s, whose labels may be in %s, which is not read. "
                           "Save it as CSV and name that; or say --label none, or --label folder "
                           "if the folders are classes",
                           path, table, tables->first);
    if (are_previews(builder, tables->count))
        return path_join(table, path, tables->first, err) < 0 ? -1 : refuse_table(table, err);
    if (builder_count(builder) == 0 && foreign->count > 0)
        return loader_fail(err, LL_E_DATASET, path,
                           "%s holds only images that are not decoded, such as %s. Convert them to "
                           "PNG or JPEG",
                           path, foreign->first);
    return 0;
}

static int index_directory(struct builder *builder, const char *path, const struct request *request,
                           ll_error *err)
{
    AUTO_DIRECTORY struct directory top = {0};
    AUTO_NAMES struct names shards = {0};
    if (directory_read(path, &top, err) < 0 || folder_index(builder, path, &top, request, err) < 0)
        return -1;
    for (size_t i = 0; i < names_count(&top.files); i++) {
        const char *name = names_at(&top.files, i);
        if (name[0] != '.' && is_shard_name(name) && names_add(&shards, name, err) < 0)
            return -1;
    }
    if (are_previews(builder, names_count(&shards)))
        return index_shard_folder(builder, path, &shards, request, err);
    int has_metadata = metadata_index(builder, path, &top.files, request, err);
    if (has_metadata != 0)
        return has_metadata < 0 ? -1 : 0;
    bool wants_images = request_names_folders(request) || request_label_is(request, "none");
    if ((!wants_images || builder_count(builder) == 0) && refuse_other_data(builder, path, err) < 0)
        return -1;
    if (request->label[0] && !wants_images)
        return loader_fail(err, LL_E_DATASET, path,
                           "%s is a folder with no metadata.csv, so --label can be folder, "
                           "subfolder or none, but not %.200s. Name the list that has that column",
                           path, request->label);
    return folder_label(builder, path, &top, request, err);
}

/* Python and C have no shell to do it. */
static int expand_home(char absolute[PATH_MAX], const char *path, ll_error *err)
{
    const char *home = getenv("HOME");
    if (strncmp(path, "~/", 2) == 0 && home && home[0] == '/')
        return path_join(absolute, home, path + 1 + strspn(path + 1, "/"), err);
    return path_absolute(absolute, path, err);
}

static int index_file(struct builder *builder, const char *path, const struct request *request,
                      ll_error *err)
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
        if (request->options->root && expand_home(root, request->options->root, err) < 0)
            return -1;
        if (list_index(builder, &file, root, request, err) < 0)
            return -1;
        return compare_with_train_list(builder, path, root, request, err);
    }
    stored_file_close(&file);
    AUTO_NAMES struct names shards = {0};
    if (names_add(&shards, name, err) < 0)
        return -1;
    return shards_index(builder, root, &shards, request, err);
}

static int index_pattern(struct builder *builder, const char *pattern,
                         const struct request *request, ll_error *err)
{
    char root[PATH_MAX];
    AUTO_NAMES struct names shards = {0};
    if (pattern_expand(pattern, root, &shards, err) < 0)
        return -1;
    return shards_index(builder, root, &shards, request, err);
}

static int index_path(struct builder *builder, const char *given, const struct request *request,
                      ll_error *err)
{
    char path[PATH_MAX];
    enum path_kind kind;
    if (!given[0])
        return loader_fail(err, LL_E_DATASET, NULL, "the dataset's path is empty");
    if (expand_home(path, given, err) < 0 || path_classify(path, &kind, err) < 0)
        return -1;
    if (kind == PATH_DIRECTORY)
        return index_directory(builder, path, request, err);
    if (kind != PATH_MISSING)
        return index_file(builder, path, request, err);
    if (strstr(given, "://") || strncmp(given, "pipe:", 5) == 0)
        return loader_fail(err, LL_E_DATASET, given, "%s is not a local path. " REMOTE_ADVICE,
                           given);
    if (strstr(given, "::"))
        return loader_fail(err, LL_E_DATASET, given,
                           "there is no dataset at %s. Name several shards by a pattern, as in "
                           "{a,b}.tar, and not with ::",
                           given);
    if (is_pattern(given))
        return index_pattern(builder, given[0] == '~' ? path : given, request, err);
    errno = ENOENT;
    return loader_fail_errno(err, LL_E_DATASET, given, "there is no dataset at %s",
                             given[0] == '~' ? path : given);
}

static struct source *open_source(const char *path, const struct source_options *options,
                                  ll_error *err)
{
    AUTO_REQUEST struct request request = {0};
    AUTO_BUILDER struct builder builder = {0};
    if (request_parse(&request, options, err) < 0 ||
        index_path(&builder, path, &request, err) < 0 ||
        request_check_filters(&request, path, err) < 0 || number_classes(&builder, err) < 0)
        return NULL;
    if (builder_count(&builder) == 0 && !options->on_damaged_shard) {
        loader_fail(err, LL_E_DATASET, path, "%s holds no images%s", path,
                    request.filters.length > 0 ? " that --where keeps" : "");
        return NULL;
    }
    AUTO_BUFFER struct buffer summary = {0};
    if (buffer_add(&summary, &builder.summary, sizeof builder.summary, err) < 0)
        return NULL;
    AUTO_FREE struct index_header *index = builder_finish(&builder, err);
    struct source *source = index ? source_attach(index, index->bytes, err) : NULL;
    if (source) {
        source->owned = take_pointer(&index);
        source->summary = take_pointer(&summary.data);
    }
    return source;
}

struct source *source_open(const char *path, const struct source_options *options, ll_error *err)
{
    static const struct source_options defaults;
    struct source *source = open_source(path, options ? options : &defaults, err);
    if (!source && (strstr(err->message, " --label") || strstr(err->message, " --where") ||
                    strstr(err->message, " --classes") || strstr(err->message, " --root")))
        loader_fail_append(
            err, " (in Python and C the options have the same names, as in label=\"none\")");
    return source;
}
