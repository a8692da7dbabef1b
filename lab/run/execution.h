/* Runs a spec's command once, in a sandbox. */
#pragma once

#include "lab/judge/evidence.h"
#include "lab/run/pool.h"

enum execution_role {
    EXECUTION_TRIAL,
    EXECUTION_CONTROL, /* sound data, ample limits, the same calls trapped and no fault */
};

/* `place` is told while the subject only waits. */
int execution_run(const struct spec *spec, enum execution_role role, struct place *place,
                  struct execution *execution, struct error *err);
/* Takes up the files of an earlier one. */
void execution_load(const char *files, struct execution *execution);
