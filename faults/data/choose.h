/* Which files a spec damages. Files are ranked by a hash of the seed and their relative path, so
 * the choice is the same wherever the dataset lies and however its directories are ordered. */
#pragma once

#include "base/strings.h"
#include "faults/data/spec.h"
#include "faults/data/tree.h"

struct victim {
    const struct damage_kind *kind;
    struct edit edit;
    size_t bytes_before;
    uint64_t seed;
};

/* The real paths of the files that a control read, sorted. Only these are damaged, and first those
 * that it surely read for the samples that it delivered. */
struct reading {
    struct strings all, delivered;
};

enum {
    CHOOSE_TOO_FEW_READ = -2
};

/* `victims` has a slot for each node. Fills empty ones with victims that the caller frees.
 * `reading` may be NULL. Returns 0, or on an error -1 or CHOOSE_TOO_FEW_READ. */
int choose_victims(const struct tree *tree, const struct damage_spec *spec, uint64_t seed,
                   const struct reading *reading, struct victim **victims, struct error *err);
/* The real path that the damage changes: a deletion takes a link, and an edit goes through it. */
NEVER_NULL char *victim_place(const struct victim *victim, const struct tree *tree, size_t node);
