/* A suite: every scenario on each subject, at each size of /dev/shm (docs/suite.md).
 *
 *   scenario files -> describe each subject -> survey -> plan -> trials in the pool -> records
 */
#pragma once

#include "lab/suite/settings.h"
#include "reports/record.h"

/* Adds the names of this shard's trials, and runs no subject. */
int suite_list(const struct suite_settings *settings, struct strings *names, struct error *err);
/* Shows progress, saves each record under `out` as soon as it exists, and gives them all. `claim`
 * is that of reports/out.h, and must last until the reports are written. */
int suite_run(const struct suite_settings *settings, struct records *records, int *claim,
              struct error *err);
