/* Finds out what a subject is and can do, once for a whole suite. */
#pragma once

#include "lab/run/runner.h"
#include "lab/subjects/subject.h"
#include "lab/suite/workspace.h"

/* Sets its `version`, `missing` and `variables`. `number` tells it from the suite's others. */
int subject_describe(struct subject *subject, size_t number, const struct workspace *workspace,
                     const struct suite_settings *settings, struct runner *runner,
                     struct error *err);
