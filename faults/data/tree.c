#include "faults/data/tree.h"

#include "base/files.h"
#include "base/interrupt.h"

#include <string.h>
#include <sys/stat.h>

static void add_node(struct tree *tree, struct node node)
{
    if (tree->count == tree->capacity) {
        tree->capacity = tree->capacity * 2 + 64;
        tree->nodes = xrealloc(tree->nodes, tree->capacity, sizeof node);
    }
    tree->nodes[tree->count++] = node;
}

static enum node_type classify_directory(const struct tree *tree, struct node *node)
{
    for (size_t above = node->parent;; above = tree->nodes[above].parent) {
        if (tree->nodes[above].device == node->device && tree->nodes[above].inode == node->inode) {
            node->ancestor = above;
            return NODE_LOOP;
        }
        if (above == 0)
            return access(node->real_path, R_OK | X_OK) == 0 ? NODE_DIRECTORY : NODE_OTHER;
    }
}

static enum node_type classify(const struct tree *tree, struct node *node, const char *location)
{
    struct stat status;
    if (lstat(location, &status) < 0)
        return NODE_OTHER;
    node->is_link = S_ISLNK(status.st_mode);
    if (node->is_link) {
        node->behind_link = true;
        node->real_path = realpath(location, NULL);
        if (!node->real_path || stat(location, &status) < 0)
            return NODE_DANGLING;
    }
    if (!S_ISDIR(status.st_mode))
        return S_ISREG(status.st_mode) ? NODE_FILE : NODE_OTHER;
    if (!node->real_path)
        node->real_path = xstrdup(location);
    node->device = status.st_dev;
    node->inode = status.st_ino;
    return classify_directory(tree, node);
}

static void add_child(struct tree *tree, size_t parent, const char *name, bool known_as_file)
{
    const struct node *directory = &tree->nodes[parent];
    struct node node = {.path = path_below(directory->path, name),
                        .parent = parent,
                        .type = NODE_FILE,
                        .behind_link = directory->behind_link};
    if (!known_as_file) {
        AUTO_FREE char *location = path_below(directory->real_path, name);
        node.type = classify(tree, &node, location);
    }
    add_node(tree, node);
}

/* Not directory_list: the type in each entry saves a stat for every file. */
static int add_children(struct tree *tree, size_t parent, struct error *err)
{
    const char *location = tree->nodes[parent].real_path;
    AUTO_CLOSEDIR DIR *dir = opendir(location);
    for (struct dirent *entry; dir && (errno = 0, entry = readdir(dir));) {
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            add_child(tree, parent, entry->d_name, entry->d_type == DT_REG);
    }
    if (!dir || errno)
        return error_errno(err, ERROR_INPUT, "cannot list %s", location);
    return interrupt_check(err);
}

int tree_scan(const char *source, struct tree *tree, struct error *err)
{
    *tree = (struct tree){0};
    struct stat status;
    if (stat(source, &status) < 0 || access(source, R_OK) < 0)
        return error_errno(err, ERROR_INPUT, "cannot read the dataset %s", source);
    if (!S_ISDIR(status.st_mode) && !S_ISREG(status.st_mode))
        return error_set(err, ERROR_INPUT, "%s is neither a directory nor a file", source);

    tree->is_one_file = S_ISREG(status.st_mode);
    const char *name = tree->is_one_file ? basename(source) : strchr(source, '\0');
    AUTO_FREE char *directory = xformat("%.*s%s", (int)(name - source), source, *name ? "." : "");
    char *root = realpath(directory, NULL);
    if (!root)
        return error_errno(err, ERROR_INPUT, "cannot read the dataset %s", source);
    add_node(tree, (struct node){.path = xstrdup(""),
                                 .real_path = root,
                                 .type = NODE_DIRECTORY,
                                 .device = status.st_dev,
                                 .inode = status.st_ino});
    if (tree->is_one_file) {
        add_child(tree, 0, name, false);
        return 0;
    }
    for (size_t i = 0; i < tree->count; i++) {
        if (tree->nodes[i].type == NODE_DIRECTORY && add_children(tree, i, err) < 0)
            return -1;
    }
    return 0;
}

void tree_free(struct tree *tree)
{
    for (size_t i = 0; i < tree->count; i++) {
        free(tree->nodes[i].path);
        free(tree->nodes[i].real_path);
    }
    free(tree->nodes);
    *tree = (struct tree){0};
}

char *tree_real_path(const struct tree *tree, size_t index)
{
    const struct node *node = &tree->nodes[index];
    if (node->real_path)
        return xstrdup(node->real_path);
    return tree_entry_path(tree, index);
}

char *tree_entry_path(const struct tree *tree, size_t index)
{
    const struct node *node = &tree->nodes[index];
    return path_below(tree->nodes[node->parent].real_path, basename(node->path));
}
