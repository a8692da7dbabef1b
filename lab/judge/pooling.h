/* For --unique: which streams are the ranks of one loader, and which of their epochs are one. */
#pragma once

#include "lab/evidence/account.h"

/* An entry's flags. */
enum {
    POOLED_BY_INDEX = 1 << 0, /* its ID is a place in its rank's dataset */
    POOLED_ENDLESS = 1 << 1,  /* its loader had not come to an end of its data */
};

struct pooled_loader {
    int64_t passes; /* over its data in an epoch, as the script has asked for; 0 for no end */
    int64_t ranks, delivered;
    int64_t sources; /* the workers of a rank that each make batches of their own; at least 1 */
    int64_t batch;   /* the most samples in one; at least 1 */
};

/* Adds each sample, with its loader in place of its stream, and that loader's epoch. `position`
 * becomes the number of the stream, and `line` the sample's place in that stream's epoch. Returns
 * LEDGER_STREAMS_MAX loaders, which the caller frees. */
struct pooled_loader *pool_samples(const struct account *account, struct sorter *sorter);
