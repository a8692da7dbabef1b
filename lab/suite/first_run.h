/* Runs the user's command a few times with no fault, to learn what scenarios can do to it. */
#pragma once

#include "lab/run/runner.h"
#include "lab/subjects/subject.h"
#include "lab/suite/settings.h"

/* Fills the subject's `found`, and adds the LOADERLAB_FOUND_ variables that its adapter reads
 * (scenarios/subjects/command.bash). ERROR_INPUT if the command fails before it loads any data. */
int first_run_learn(struct subject *subject, const struct suite_settings *settings,
                    struct runner *runner, struct error *err);
