/* The file behind --save-state, --resume and --checkpoint: the loader's state, and what the job
 * had taken up to there. */
#pragma once

#include "base/error.h"

#include <loaderlab.h>
#include <stdbool.h>

struct checkpoint {
    char state[LL_STATE_MAX];
    uint64_t digest;
    bool has_digest;
    int64_t batches; /* over all runs of the job */
    int64_t rank;    /* that saved it */
};

int checkpoint_write(const char *path, const struct checkpoint *checkpoint, struct error *err);
int checkpoint_read(const char *path, struct checkpoint *checkpoint, struct error *err);
