/* A dataset's names as a loader that follows links sees them. Listing it opens no file. */
#pragma once

#include "base/alloc.h"

#include <stdbool.h>
#include <sys/types.h>

enum node_type {
    NODE_FILE,
    NODE_DIRECTORY,
    NODE_LOOP,     /* a directory that is also one of its own ancestors */
    NODE_DANGLING, /* a link to nothing */
    NODE_OTHER,    /* a pipe, a device, a directory that may not be listed */
};

struct node {
    char *path;      /* relative; "" for the root */
    char *real_path; /* kept for directories and links only: see tree_real_path */
    size_t parent;
    enum node_type type;
    bool is_link;
    bool behind_link; /* it is a link, or lies below one */
    size_t ancestor;  /* the directory that a loop leads back to */
    dev_t device;     /* with `inode`, a directory's identity */
    ino_t inode;
};

/* Node 0 is the root directory, and parents come before their children. */
struct tree {
    struct node *nodes;
    size_t count, capacity;
    bool is_one_file; /* the source was a file: node 1, alone in its directory */
};

/* ERROR_INPUT if the source is neither a readable directory nor a file. */
int tree_scan(const char *source, struct tree *tree, struct error *err);
void tree_free(struct tree *tree);
/* Absolute, with no link in it. The caller frees it. */
NEVER_NULL char *tree_real_path(const struct tree *tree, size_t index);
/* The same, but if the node itself is a link, that link. */
NEVER_NULL char *tree_entry_path(const struct tree *tree, size_t index);
