/* What the subject sees of the file system, as a list of mounts that any backend can make. */
#pragma once

#include "faults/sandbox/sandbox.h"

/* Below a view's store: the stores of its overlays. */
#define OVERLAYS_DIR "overlays"

enum mount_kind {
    MOUNT_HOST, /* one entry of the host's root, read-only with all that is mounted below it */
    MOUNT_READ_ONLY,
    MOUNT_WRITABLE,
    MOUNT_OVERLAY, /* writes go to its store, and are thrown away */
};

struct mount {
    enum mount_kind kind;
    char *source, *target;
    char *store;  /* of an overlay: it holds the directories `upper` and `work` */
    bool is_copy; /* the source is our own copy of what the host has at the target */
};

/* One way to make a sandbox. Machines differ in which they allow. */
struct route {
    enum backend backend;
    bool as_root;  /* who makes the mounts */
    bool overlays; /* without them, copies take the writes */
};

/* Starts with `route` and `store`, an empty directory on a disk for all that is thrown away. */
struct view {
    struct route route;
    const char *store;
    struct mount *mounts; /* once it is built, parents come before their children */
    size_t count;
    size_t names_given;      /* in the store */
    char *working_directory; /* NULL in an image, which has its own */
    struct strings host_mount_points;
};

#define AUTO_VIEW CLEANUP(view_free)

/* The sound view, which is the same for a trial and its control. `files` is where the agent writes.
 */
int view_build(struct view *view, const struct launch *launch, const char *files,
               struct error *err);
/* Whether something that it shows has gone since, as files in /tmp do. */
bool view_is_stale(const struct view *view);
void view_sort(struct view *view);
void view_free(struct view *view);

/* It takes the place of an earlier one with the same target. The result lasts until the next. */
struct mount *view_add(struct view *view, enum mount_kind kind, const char *source,
                       const char *target);
struct mount *view_add_overlay(struct view *view, const char *source, const char *target,
                               struct error *err);
int overlay_store_make(const char *store, const char *source, struct error *err);
/* Whether this route can put an overlay on the host's directory. */
bool view_can_overlay(const struct view *view, const char *directory);
/* The mount in which the subject finds this path, or NULL. */
struct mount *view_find(const struct view *view, const char *path);
/* Whether it is a link in the host's root, and stays one. An engine can only mount its target. */
bool view_shows_as_link(const struct view *view, const struct mount *mount);
/* A path in the store at which there is nothing yet. */
NEVER_NULL char *view_new_path(struct view *view);
