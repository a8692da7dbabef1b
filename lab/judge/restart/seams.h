/* The places at which a run may lawfully have gone on from those before it. */
#pragma once

#include "lab/judge/restart/legs.h"

enum seam_doubt {
    SEAM_IS_SURE,
    SEAM_MAY_HOLD_BATCHES, /* something may hold batches back from the loop */
    SEAM_MAY_DROP_BATCHES, /* it fits only if the run fetches batches and drops them */
    SEAM_MIXES_SAVES,      /* the run read files of different saves */
    SEAM_MAY_LAG,          /* it fits only if saves in the background queue up */
};

struct seam {
    size_t *kept;    /* for each rank, how many of the samples so far stand */
    int64_t dropped; /* the batches at the run's start that it only passes over */
    const struct loaded_file *checkpoint; /* NULL if the place was found by the samples alone */
    enum seam_doubt doubt;
};

struct seams {
    struct seam *items; /* the likeliest first */
    size_t count;
};

#define AUTO_SEAMS CLEANUP(seams_free)

/* One loader's runs, as far as they have been joined. */
struct joint {
    const struct job *trial, *control;
    int loader, run;            /* the latter is to be joined next */
    const struct items *joined; /* for each rank */
    const int64_t *dropped;     /* by each run before it */
};

struct seams seams_find(const struct joint *joint);
void seams_free(struct seams *seams);
