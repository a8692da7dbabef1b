/* Runs a plan through bats, and makes sure that every trial of it ends in a record. */
#pragma once

#include "base/json.h"
#include "lab/suite/plan.h"

struct suite_settings {
    struct strings options; /* for every `loaderlab run` */
    struct strings command; /* the user's own, for the subject "command" */
    const char *features;   /* what that command has, with commas; may be NULL */
    const char *data;       /* may be NULL */
    const char *python;     /* may be NULL */
    const char *run_id;     /* the same in all shards of one run; may be NULL */
    const char *out;
    int *claim; /* gets the claim on `out`, which must last until the reports are written */
    int64_t samples, seed;
    bool resume;
};

#define AUTO_SUITE_SETTINGS CLEANUP(suite_settings_free)
void suite_settings_free(struct suite_settings *settings);

/* Shows progress, saves each record under `out` as soon as it exists, and returns them all. */
json_t *suite_run(struct suite_plan *plan, const struct suite_settings *settings,
                  struct error *err);
