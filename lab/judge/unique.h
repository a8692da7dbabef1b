/* --unique: no sample twice in one epoch of one loader, on any of its ranks. */
#pragma once

#include "lab/judge/compare.h"

struct repeats {
    struct evidence_lines certain;
    int64_t possible; /* without IDs, they may be equal samples of the dataset */
};

/* `directory` is for sorting. */
int unique_check(const struct account *trial, const char *directory, struct repeats *repeats,
                 struct error *err);
