/* One run of one subject, in a sandbox. */
#pragma once

#include "lab/bench/result.h"
#include "lab/subjects/catalog.h"

struct bench_work {
    const struct bench_settings *settings;
    const char *scratch; /* where answers are written */
    const char *folder;  /* the dataset */
    int64_t samples;
    bool measures_memory; /* and not time */
};

/* Adds what it measures to the row, or marks the row as skipped or failed. */
int bench_run_once(const struct subject_info *subject, const struct bench_work *work,
                   struct bench_row *row, struct error *err);
