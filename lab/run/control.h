/* Controls: the trial's command on sound data, with ample limits and no fault. */
#pragma once

#include "lab/run/execution.h"

/* Runs the first or the second control (`number` 0 or 1), or takes it from the directory `kept`,
 * which may be NULL. One that fails is given too, but is not kept. */
int control_get(const struct spec *spec, const char *kept, int number, struct place *place,
                struct execution *control, struct error *err);
