/* Lets the subject write in a directory of the host, to no lasting effect. An overlay does that at
 * no cost. Without one the directory is copied, and what is too large for that is mounted into the
 * copy read-only, so that the subject still finds every file as a file. */
#pragma once

#include "faults/sandbox/copy.h"
#include "faults/sandbox/view.h"

enum scratch_use {
    SCRATCH_SHARED, /* /tmp or a home: mostly other programs' files, worth little copying */
    SCRATCH_OWN,    /* where the subject keeps its logs and checkpoints */
    SCRATCH_DATA,   /* without an overlay it is copied whole, or not at all */
};

/* What may be copied for each use. */
extern const struct allowance scratch_allowances[];

/* The view's mounts below `directory`, a real path, stay as they are. */
int scratch_add(struct view *view, const char *directory, enum scratch_use use, struct error *err);
