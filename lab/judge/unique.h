/* --unique: no sample twice in one epoch of one loader, on any of its ranks. */
#pragma once

#include "lab/judge/compare.h"

struct uniqueness {
    struct evidence_lines repeats;
    int64_t unnamed;       /* samples without an ID */
    int64_t equal_unnamed; /* of those: repeats, or equal samples of the dataset */
    int64_t same_index;    /* on two ranks, with other contents: repeats, or two datasets */
};

/* `directory` is for sorting. */
int unique_check(const struct account *trial, const char *directory, struct uniqueness *found,
                 struct error *err);
