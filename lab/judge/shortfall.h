/* A script may check its files as it starts, and leave the bad ones out of its dataset. Every later
 * index then names another sample, so the control cannot be compared with it. */
#pragma once

#include "lab/evidence/evidence.h"

struct shortfall {
    int64_t length,
        due;          /* of that dataset, in the trial and the control; both 0 if none is short */
    bool names_files; /* its output names each damaged file that it read */
    bool names_error; /* or has the words of the error that a fault forced */
};

struct shortfall shortfall_of(const struct evidence *evidence);
/* Whether each watched dataset is as long in both runs. */
bool have_equal_lengths(const struct account *first, const struct account *second);
