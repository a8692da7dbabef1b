/* From an outcome to a verdict: how the trial stands against what was expected of it. */
#pragma once

#include "lab/evidence/evidence.h"
#include "reports/record.h"

/* Whether a run of the twin, which is still to come, could show that the faults were avoided. */
bool verdict_wants_twin(const struct evidence *evidence, const struct record *record);
/* The one function that sets a verdict. It adds to the summary what the outcome does not explain.
 */
void verdict_decide(const struct evidence *evidence, struct record *record);
