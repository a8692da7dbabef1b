#include "loader/source/folder.h"

#include "loader/common/fail.h"
#include "loader/source/paths.h"
#include "loader/source/recognise.h"
#include "loader/source/storage.h"

#include <inttypes.h>
#include <string.h>

/* Adds to `images` the paths, from the root, of the images among a folder's files. */
static int pick_images(const char *root, const char *folder, const struct names *files,
                       struct names *images, ll_error *err)
{
    for (size_t i = 0; i < names_count(files); i++) {
        char relative[PATH_MAX];
        bool wanted;
        if (path_join(relative, folder, names_at(files, i), err) < 0 ||
            is_image_file(root, relative, &wanted, err) < 0 ||
            (wanted && names_add(images, relative, err) < 0))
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
    WALK_LOOP = 1,
};

/* Collects the images below `folder`. Returns WALK_LOOP if that is a link back up the tree. */
static int walk(const char *root, const char *folder, const struct visit *parent, int depth,
                struct names *images, ll_error *err)
{
    char path[PATH_MAX];
    struct visit visit = {.parent = parent};
    AUTO_DIRECTORY struct directory entries = {0};
    if (path_join(path, root, folder, err) < 0 || resolve(path, &visit, err) < 0)
        return -1;
    if (is_loop(&visit))
        return WALK_LOOP;
    if (depth > MAX_DEPTH)
        return loader_fail(err, LL_E_LIMIT, path, "%s is more than %d folders deep", path,
                           MAX_DEPTH);
    if (directory_read(path, &entries, err) < 0 ||
        pick_images(root, folder, &entries.files, images, err) < 0)
        return -1;
    for (size_t i = 0; i < names_count(&entries.folders); i++)
        if (path_join(path, folder, names_at(&entries.folders, i), err) < 0 ||
            walk(root, path, &visit, depth + 1, images, err) < 0)
            return -1;
    return 0;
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

static int add_images(struct builder *builder, const struct names *images, double label,
                      ll_error *err)
{
    const struct index_sample sample = {.shard = NO_SHARD, .label_count = 1};
    for (size_t i = 0; i < names_count(images); i++)
        if (builder_add_sample(builder, names_at(images, i), sample, &label, err) < 0)
            return -1;
    return 0;
}

static bool is_made_by_tools(const char *name)
{
    return name[0] == '.' || strncmp(name, "__", 2) == 0;
}

/* An empty class keeps its label, so that labels agree between a dataset's splits. */
static int add_classes(struct builder *builder, const char *root, const struct names *folders,
                       bool with_hidden, ll_error *err)
{
    struct visit visit = {0};
    if (resolve(root, &visit, err) < 0)
        return -1;
    for (size_t i = 0, label = 0; i < names_count(folders); i++) {
        const char *name = names_at(folders, i);
        if (is_made_by_tools(name) && !with_hidden)
            continue;
        AUTO_NAMES struct names images = {0};
        int result = walk(root, name, &visit, 1, &images, err);
        if (result < 0)
            return -1;
        if (result == WALK_LOOP || (names_count(&images) == 0 && is_made_by_tools(name)))
            continue;
        buffer_sort(&images.pointers, sizeof(char *), compare_paths);
        if (builder_add_class(builder, name, err) < 0 ||
            add_images(builder, &images, (double)label++, err) < 0)
            return -1;
    }
    return 0;
}

/* Returns how many images the class folders hold, and leaves the builder with only them. */
static int64_t index_classes(struct builder *builder, const char *root, const struct names *folders,
                             bool with_hidden, ll_error *err)
{
    builder_free(builder);
    if (builder_set_root(builder, root, err) < 0 ||
        add_classes(builder, root, folders, with_hidden, err) < 0)
        return -1;
    return (int64_t)builder_count(builder);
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

int folder_index(struct builder *builder, const char *root, const struct directory *top,
                 ll_error *err)
{
    AUTO_NAMES struct names loose = {0};
    if (pick_images(root, "", &top->files, &loose, err) < 0)
        return -1;
    /* Thumbnails and checkpoints in hidden folders do not make a flat folder one of classes. */
    bool has_loose = names_count(&loose) > 0, has_hidden = false;
    int64_t classified = index_classes(builder, root, &top->folders, !has_loose, err);
    if (classified < 0 || (classified > 0 && refuse_lost_classes(root, &top->files, err) < 0))
        return -1;
    if (!has_loose)
        return 0;
    if (classified == 0) {
        buffer_free(&builder->tables[TABLE_CLASSES]);
        return add_images(builder, &loose, 0, err);
    }
    if ((int64_t)names_count(&loose) > classified)
        return loader_fail(err, LL_E_DATASET, root,
                           "%s has %zu images of its own and %" PRId64
                           " in subfolders, so it is neither a flat folder nor a folder of "
                           "classes. Move one kind away, or name the samples in a list file",
                           root, names_count(&loose), classified);
    for (size_t i = 0; i < names_count(&top->folders); i++)
        has_hidden = has_hidden || is_made_by_tools(names_at(&top->folders, i));
    return has_hidden && index_classes(builder, root, &top->folders, true, err) < 0 ? -1 : 0;
}
