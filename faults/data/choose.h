/* Which files a spec damages. Files are ranked by a hash of the seed and their relative path, so
 * the choice is the same wherever the dataset lies and however its directories are ordered. */
#pragma once

#include "faults/data/spec.h"
#include "faults/data/tree.h"

struct victim {
    const struct damage_kind *kind;
    struct edit edit;
    size_t bytes_before;
    uint64_t seed;
};

/* `victims` has a slot for each node. Fills empty ones with victims that the caller frees. */
int choose_victims(const struct tree *tree, const struct damage_spec *spec, uint64_t seed,
                   struct victim **victims, struct error *err);
/* The real path that the damage changes: a deletion takes a link, and an edit goes through it. */
NEVER_NULL char *victim_place(const struct victim *victim, const struct tree *tree, size_t node);
