/* One trial of a suite: from a scenario's answer to a spec, and from that to a record. */
#pragma once

#include "lab/run/runner.h"
#include "lab/suite/plan.h"

enum trial_start {
    TRIAL_WARM, /* where that is sound */
    TRIAL_COLD,
    TRIAL_ALL_COLD, /* its controls too */
};

/* It is named and labelled. NULL only after an interrupt: a scenario that cannot work has a record
 * that says so. */
struct record *suite_trial_run(const struct planned_trial *trial,
                               const struct suite_settings *settings, enum trial_start start,
                               struct runner *runner, struct error *err);
