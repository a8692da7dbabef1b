/* The room on the disks that the trial lends its subject. What fails for want of it is no fault of
 * the subject's. */
#pragma once

#include "faults/plan.h"

struct disks {
    int ledger;
    struct strings scratch; /* places for throw-away writes that had room at the start */
    bool was_full;
};

void disks_start(struct disks *disks, const struct plan *plan, int ledger);
/* Keeps `was_full` up to date. Returns whether the ledger has to end here. */
bool disks_look(struct disks *disks);
