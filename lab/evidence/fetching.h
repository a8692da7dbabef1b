/* One run's FETCH_FILE (faults/fetches.h), as the judge reads it. */
#pragma once

#include "faults/fetches.h"
#include "lab/evidence/evidence.h"

struct fetching {
    const struct fetch *items; /* in the order of their coming */
    size_t count;
    uint64_t *paths; /* theirs, sorted */
    int64_t lines;   /* of the ledger, at the run's end */
    bool is_cut;     /* by --stop-after */
};

#define AUTO_FETCHING CLEANUP(fetching_free)

/* It is empty for a run that has not taken place. */
struct fetching fetching_read(const struct execution *run);
bool fetching_has_path(const struct fetching *fetching, uint64_t path);
void fetching_free(struct fetching *fetching);
