/* --unique: no sample twice in one epoch of one loader, on any of its ranks. */
#pragma once

#include "lab/judge/compare.h"

struct uniqueness {
    struct evidence_lines repeats;
    int64_t unnamed;       /* samples without an ID */
    int64_t equal_unnamed; /* of those: repeats, or equal samples of the dataset */
    int64_t same_index;    /* on two ranks, with other contents: repeats, or two datasets */
    /* Of epochs with no end: see cycle.h. */
    int64_t maybe_passes; /* repeats, or samples of the next pass */
    int64_t blurred;      /* the same, though --samples gives its length */
    bool has_passes;
};

/* `samples` is --samples, or 0. `directory` is for sorting. */
int unique_check(const struct account *trial, int64_t samples, const char *directory,
                 struct uniqueness *found, struct error *err);
bool uniqueness_has_doubt(const struct uniqueness *found);
