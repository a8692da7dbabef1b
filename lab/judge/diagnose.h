/* What a subject's output says of why it failed. */
#pragma once

#include "lab/evidence/evidence.h"
#include "reports/record.h"

/* Sets `diagnosis` and `named`, where they apply, in a record that has its outcome. */
void diagnose_trial(const struct spec *spec, const struct execution *execution,
                    struct record *record);
