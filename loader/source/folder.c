/* An image is a file with an image's suffix, in either case; "1" and "1.jpg?w=640" are known by
 * their content. One that cannot be decoded, as a .heic, or a link to nowhere, is a bad sample.
 * Passed over are ._* files, links back up the tree and the folders of tools; and, with a notice,
 * other hidden folders and raw, DICOM and SVG files. */
#include "loader/source/folder.h"

#include "loader/common/fail.h"
#include "loader/source/path_labels.h"
#include "loader/source/paths.h"
#include "loader/source/recognise.h"
#include "loader/source/storage.h"
#include "loader/source/train_list.h"
#include "loader/source/vocabulary.h"

#include <string.h>

static const char other_files[] =
    "Release 0.1.0 passed over images such as .gif, and took those in hidden folders and in "
    "@eaDir. To go on with the files that it took, say --where release=0.1.0";

/* The search of one folder at the top, with all that is below it. */
struct search {
    struct builder *builder;
    const struct request *request;
    const char *root;
    ll_error *err;
    struct names images; /* paths from the root */
    bool has_files, has_images;
};

static void search_free(struct search *search)
{
    names_free(&search->images);
}

static int take_file(struct search *search, const char *relative, bool is_hidden)
{
    struct builder *builder = search->builder;
    bool is_image, was_image;
    if (is_image_file(search->root, relative, &is_image, &was_image, search->err) < 0)
        return -1;
    bool is_left_out = !was_image && request_wants_first_release(search->request);
    search->has_files = true;
    search->has_images |= is_image && !is_left_out;
    if (is_image && !is_left_out && is_hidden == was_image)
        builder->former_reading = other_files;
    if (!is_image || is_hidden || is_left_out || !request_keeps_path(search->request, relative)) {
        summary_pass_over(&builder->summary,
                          !is_image   ? reason_to_pass_over(relative)
                          : is_hidden ? PASSED_HIDDEN_IMAGES
                                      : PASSED_FILTERED,
                          relative);
        return 0;
    }
    return names_add(&search->images, relative, search->err);
}

static int take_files(struct search *search, const char *folder, const struct names *files,
                      bool is_hidden)
{
    for (size_t i = 0; i < names_count(files); i++) {
        char relative[PATH_MAX];
        if (path_join(relative, folder, names_at(files, i), search->err) < 0 ||
            take_file(search, relative, is_hidden) < 0)
            return -1;
    }
    return 0;
}

/* A folder that the walk is inside. */
struct visit {
    const struct visit *parent;
    char real[PATH_MAX];
};

static int resolve(const char *path, struct visit *visit, ll_error *err)
{
    for (struct retry retry = {0}; !realpath(path, visit->real);)
        if (!retry_again(&retry))
            return loader_fail_errno(err, LL_E_IO, path, "cannot resolve %s", path);
    return 0;
}

/* Whether going on would lead back to a folder that the walk is inside. */
static bool is_loop(const struct visit *visit)
{
    size_t length = strcmp(visit->real, "/") == 0 ? 0 : strlen(visit->real);
    for (const struct visit *above = visit->parent; above; above = above->parent)
        if (strncmp(above->real, visit->real, length) == 0 &&
            (above->real[length] == '/' || above->real[length] == '\0'))
            return true;
    return false;
}

enum {
    MAX_DEPTH = 64,
    WALK_NO_CLASS = 1,
};

static bool is_given_class(const struct search *search, const char *folder)
{
    const char *const *class = search->request->options->classes;
    while (class && *class && strcmp(*class, folder) != 0)
        class ++;
    return class && *class;
}

/* Collects the images below `folder`. Returns WALK_NO_CLASS if that is hidden, a tool's, or a link
 * back up the tree. */
static int walk(struct search *search, const char *folder, const struct visit *parent, int depth,
                bool is_hidden)
{
    const char *name = basename(folder);
    bool is_tools = is_tool_folder(name, strlen(name));
    bool is_wanted = (is_tools || name[0] == '.') && (is_given_class(search, folder) ||
                                                      request_wants_first_release(search->request));
    if (is_tools && !is_wanted) {
        summary_pass_over(&search->builder->summary, PASSED_TOOL_FOLDERS, folder);
        search->builder->former_reading = search->builder->former_reading ?: other_files;
        return WALK_NO_CLASS;
    }
    is_hidden |= name[0] == '.' && !is_wanted;
    char path[PATH_MAX];
    struct visit visit = {.parent = parent};
    AUTO_DIRECTORY struct directory entries = {0};
    ll_error *err = search->err;
    if (path_join(path, search->root, folder, err) < 0 || resolve(path, &visit, err) < 0)
        return -1;
    if (is_loop(&visit))
        return WALK_NO_CLASS;
    if (depth > MAX_DEPTH)
        return loader_fail(err, LL_E_LIMIT, path, "%s is more than %d folders deep", path,
                           MAX_DEPTH);
    if (directory_read(path, &entries, err) < 0 ||
        take_files(search, folder, &entries.files, is_hidden) < 0)
        return -1;
    for (size_t i = 0; i < names_count(&entries.folders); i++)
        if (path_join(path, folder, names_at(&entries.folders, i), err) < 0 ||
            walk(search, path, &visit, depth + 1, is_hidden) < 0)
            return -1;
    return is_hidden ? WALK_NO_CLASS : 0;
}

/* By folder, then by name. */
static int compare_paths(const void *left, const void *right)
{
    const char *a = *(char *const *)left, *b = *(char *const *)right;
    size_t a_length = (size_t)(strrchr(a, '/') - a), b_length = (size_t)(strrchr(b, '/') - b);
    if (a_length == b_length)
        return strcmp(a, b);
    int order = memcmp(a, b, a_length < b_length ? a_length : b_length);
    return order ? order : a_length < b_length ? -1 : 1;
}

static int add_images(const struct search *search)
{
    const struct index_sample sample = {.shard = NO_SHARD, .flaw = FLAW_NO_LABEL};
    for (size_t i = 0; i < names_count(&search->images); i++)
        if (builder_add_sample(search->builder, names_at(&search->images, i), sample, NULL,
                               search->err) < 0)
            return -1;
    return 0;
}

static int add_folder(struct search *search, const char *name, const struct visit *top)
{
    const struct passed *foreign = &search->builder->summary.passed[PASSED_FOREIGN_IMAGES];
    uint64_t foreign_before = foreign->count;
    int result = walk(search, name, top, 1, false);
    if (result != 0)
        return result;
    if (!search->has_images && !is_given_class(search, name)) {
        summary_pass_over(&search->builder->summary,
                          foreign->count > foreign_before ? PASSED_FOREIGN_FOLDERS
                          : search->has_files             ? PASSED_FOLDERS
                                                          : PASSED_EMPTY_FOLDERS,
                          name);
        search->builder->former_reading =
            "Earlier releases counted a folder with no image as a class. To keep their numbers, "
            "name every folder in --classes, in code-point order";
    }
    buffer_sort(&search->images.pointers, sizeof(char *), compare_paths);
    return add_images(search);
}

int folder_index(struct builder *builder, const char *root, const struct directory *top,
                 const struct request *request, ll_error *err)
{
    CLEANUP(search_free) struct search loose = {builder, request, root, .err = err};
    struct visit visit = {0};
    request_wants_first_release(request); /* the filter applies here, even if no file differs */
    if (builder_start(builder, root, request, err) < 0 || resolve(root, &visit, err) < 0 ||
        take_files(&loose, "", &top->files, false) < 0 || add_images(&loose) < 0)
        return -1;
    for (size_t i = 0; i < names_count(&top->folders); i++) {
        CLEANUP(search_free) struct search search = {builder, request, root, .err = err};
        if (add_folder(&search, names_at(&top->folders, i), &visit) < 0)
            return -1;
    }
    return 0;
}

/* Such a link may be a class on a disk that is not mounted; without it, later labels would shift.
 */
static int refuse_lost_classes(const char *root, const struct names *files, ll_error *err)
{
    for (size_t i = 0; i < names_count(files); i++) {
        char path[PATH_MAX];
        enum path_kind kind;
        if (strchr(names_at(files, i), '.'))
            continue;
        if (path_join(path, root, names_at(files, i), err) < 0 ||
            path_classify(path, &kind, err) < 0)
            return -1;
        if (kind == PATH_MISSING)
            return loader_fail(err, LL_E_DATASET, path,
                               "%s is a link that leads nowhere, and may be a lost class. Mend it "
                               "or remove it",
                               path);
    }
    return 0;
}

static int holds_images(const char *parent, const char *name, ll_error *err)
{
    static const struct source_options defaults;
    AUTO_BUILDER struct builder scratch = {0};
    CLEANUP(search_free)
    struct search search = {&scratch, &(struct request){.options = &defaults}, parent, .err = err};
    return walk(&search, name, NULL, 1, false) < 0 ? -1 : search.has_images;
}

/* Validation often runs in a process of its own, where no other loader shows that val/ lacks a
 * class of the train/ beside it. `classes` are in the order of their names. */
static int refuse_shifted_classes(const char *root, const struct names *classes, ll_error *err)
{
    char train[PATH_MAX];
    enum path_kind kind;
    AUTO_DIRECTORY struct directory theirs = {0};
    int found = find_train_split(root, train, err);
    if (found <= 0)
        return found;
    if (path_classify(train, &kind, err) < 0 ||
        (kind == PATH_DIRECTORY && directory_read(train, &theirs, err) < 0))
        return -1;
    const char *lacking = NULL;
    size_t shared = 0;
    for (size_t i = 0; i < names_count(&theirs.folders) && shared < names_count(classes); i++) {
        const char *folder = names_at(&theirs.folders, i);
        bool is_shared = strcmp(folder, names_at(classes, shared)) == 0;
        int is_lacking = is_shared || lacking ? 0 : holds_images(train, folder, err);
        if (is_lacking < 0)
            return -1;
        lacking = is_lacking && folder[0] != '.' ? folder : lacking;
        shared += is_shared;
    }
    if (!lacking || shared < names_count(classes))
        return 0;
    return loader_fail(err, LL_E_DATASET, root,
                       "%s has no image of the class \"%s\", which %s has, so the classes after it "
                       "would get other numbers. Name them all with --classes, as in "
                       "classes=train.classes; or say --label folder to number them apart",
                       root, lacking, train);
}

int folder_label(struct builder *builder, const char *root, const struct directory *top,
                 const struct request *request, ll_error *err)
{
    if (label_by_folders(builder, FOLDERS_ON_DISK, root, request, err) < 0)
        return -1;
    bool has_classes = builder->summary.label_source[0];
    builder->summary.kind = has_classes ? "class folders" : "a folder of images";
    struct passed *empty = &builder->summary.passed[PASSED_EMPTY_FOLDERS];
    if (!has_classes || builder->classes.are_given) {
        builder->summary.passed[PASSED_FOLDERS].count += empty->count;
        if (empty->count > 0)
            memcpy(builder->summary.passed[PASSED_FOLDERS].first, empty->first,
                   sizeof empty->first);
        empty->count = 0;
        return 0;
    }
    const struct passed *foreign = &builder->summary.passed[PASSED_FOREIGN_FOLDERS];
    if (foreign->count > 0 && !request->label[0])
        return loader_fail(err, LL_E_DATASET, root,
                           "in %s, the folder %s has only raw, medical or vector images, which are "
                           "not decoded, so a class would be lost. Convert them to PNG or JPEG; or "
                           "say --label folder if it is no class",
                           root, foreign->first);
    if (refuse_lost_classes(root, &top->files, err) < 0)
        return -1;
    if (request->label[0] || refuse_shifted_classes(root, &builder->classes.names, err) == 0)
        return 0;
    /* The user may have no right to the folder beside this one. */
    return err->errnum == EACCES ? 0 : -1;
}
