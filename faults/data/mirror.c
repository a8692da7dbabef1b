#include "faults/data/mirror.h"

#include "base/files.h"
#include "base/interrupt.h"
#include "base/progress.h"
#include "base/units.h"
#include "faults/data/edit.h"

#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

/* Up to this much is copied, so that a small dataset's damaged copy stands alone. */
#define SMALL_DATASET (64 * MIB)
#define LEAST_FILE_COST (4 * KIB)

enum placement {
    PLACE_NOTHING, /* the original shows through the layer */
    PLACE_NODE,
    PLACE_COPY, /* another name for a victim: a link could lead to the damaged version */
};

struct mirror {
    const struct damage_request *request;
    const struct tree *tree;
    struct victim *const *victims;
    enum placement *placements;
    bool small;
};

static void place_aliases(const struct mirror *mirror)
{
    const struct tree *tree = mirror->tree;
    AUTO_STRINGS struct strings damaged = {0};
    bool has_links = false;
    for (size_t i = 0; i < tree->count; i++) {
        has_links |= tree->nodes[i].is_link;
        if (mirror->victims[i])
            strings_adopt(&damaged, tree_real_path(tree, i));
    }
    strings_sort(&damaged);
    for (size_t i = 0; has_links && damaged.count > 0 && i < tree->count; i++) {
        if (!tree->nodes[i].behind_link || mirror->victims[i])
            continue;
        AUTO_FREE char *path = tree_real_path(tree, i);
        if (strings_contain_sorted(&damaged, path))
            mirror->placements[i] = PLACE_COPY;
    }
}

/* A layer needs the directories above whatever differs. One that stands in for a link hides that
 * link, and so must hold everything. */
static void place_nodes(const struct mirror *mirror)
{
    const struct node *nodes = mirror->tree->nodes;
    enum placement *placements = mirror->placements;
    place_aliases(mirror);
    for (size_t i = mirror->tree->count; i-- > 1;) {
        if (mirror->victims[i])
            placements[i] = PLACE_NODE;
        if (placements[i] != PLACE_NOTHING)
            placements[nodes[i].parent] = PLACE_NODE;
    }
    for (size_t i = 1; i < mirror->tree->count; i++) {
        size_t parent = nodes[i].parent;
        bool hidden = nodes[parent].behind_link && placements[parent] != PLACE_NOTHING;
        if (placements[i] == PLACE_NOTHING && (hidden || mirror->request->form == DAMAGE_FORM_COPY))
            placements[i] = PLACE_NODE;
    }
}

static bool is_small(const struct mirror *mirror)
{
    int64_t bytes = 0;
    for (size_t i = 0; i < mirror->tree->count && bytes <= SMALL_DATASET; i++) {
        if (mirror->tree->nodes[i].type != NODE_FILE || mirror->placements[i] == PLACE_NOTHING)
            continue;
        AUTO_FREE char *path = tree_real_path(mirror->tree, i);
        struct stat status;
        if (stat(path, &status) == 0)
            bytes += status.st_size > LEAST_FILE_COST ? status.st_size : LEAST_FILE_COST;
    }
    return bytes <= SMALL_DATASET;
}

static char *link_target(const struct mirror *mirror, size_t index, const char *original)
{
    const struct node *nodes = mirror->tree->nodes, *node = &nodes[index];
    if (node->type == NODE_LOOP) {
        AUTO_TEXT struct text upwards = {0};
        for (size_t above = node->parent; above != node->ancestor; above = nodes[above].parent)
            text_add(&upwards, "../");
        text_add(&upwards, ".");
        return text_take(&upwards);
    }
    char target[PATH_MAX];
    ssize_t length = node->type == NODE_DANGLING ? readlink(original, target, sizeof target) : -1;
    if (length > 0)
        return xstrndup(target, (size_t)length);
    const char *prefix = mirror->request->link_prefix;
    return xformat("%s%s", prefix ? prefix : "", original);
}

static int write_whiteout(const char *path, struct error *err)
{
    if (mknod(path, S_IFCHR, makedev(0, 0)) == 0)
        return 0;
    return error_errno(err, errno == ENOSPC ? ERROR_SYSTEM : ERROR_UNSUPPORTED,
                       "cannot mark %s as deleted in an overlay", path);
}

static int write_node(const struct mirror *mirror, size_t index, const char *path,
                      struct error *err)
{
    const struct victim *victim = mirror->victims[index];
    enum node_type type = mirror->tree->nodes[index].type;
    AUTO_FREE char *original = tree_real_path(mirror->tree, index);
    if (victim && victim->edit.action != EDIT_DELETE)
        return victim_write(victim, original, path, err);
    if (victim) {
        size_t parent = mirror->tree->nodes[index].parent;
        bool shows_through =
            mirror->request->form == DAMAGE_FORM_LAYER && !mirror->tree->nodes[parent].behind_link;
        return shows_through ? write_whiteout(path, err) : 0;
    }
    if (type == NODE_FILE && (mirror->small || mirror->placements[index] == PLACE_COPY) &&
        access(original, R_OK) == 0)
        return file_copy(original, path, err);
    AUTO_FREE char *target = type == NODE_DIRECTORY ? NULL : link_target(mirror, index, original);
    if ((target ? symlink(target, path) : mkdir(path, 0777)) < 0)
        return error_errno(err, ERROR_SYSTEM, "cannot create %s", path);
    return 0;
}

static int write_nodes(const struct mirror *mirror, struct error *err)
{
    const struct tree *tree = mirror->tree;
    CLEANUP(progress_clear)
    struct progress progress = progress_start("copying", (int64_t)tree->count);
    for (size_t i = 1; i < tree->count; i++) {
        if (mirror->placements[i] == PLACE_NOTHING)
            continue;
        AUTO_FREE char *path = xformat("%s/%s", mirror->request->destination, tree->nodes[i].path);
        if (interrupt_check(err) < 0 || write_node(mirror, i, path, err) < 0)
            return -1;
        progress_update(&progress, (int64_t)i, NULL);
    }
    return 0;
}

int mirror_write(const struct damage_request *request, const struct tree *tree,
                 struct victim *const *victims, struct error *err)
{
    AUTO_FREE enum placement *placements = xcalloc(tree->count, sizeof *placements);
    struct mirror mirror = {request, tree, victims, placements, false};
    place_nodes(&mirror);
    mirror.small = is_small(&mirror);

    int result;
    if (tree->is_one_file && request->form == DAMAGE_FORM_COPY)
        result = write_node(&mirror, 1, request->destination, err);
    else if (mkdir(request->destination, 0777) == 0)
        result = write_nodes(&mirror, err);
    else
        return error_errno(err, ERROR_INPUT, "cannot create %s", request->destination);
    if (result < 0)
        directory_remove(request->destination);
    return result;
}
