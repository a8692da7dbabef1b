/* Asks a subject that has reached --stop-after to end, as its user would, so that what it leaves
 * behind can be seen. Nothing else that it does from here on is part of the trial. */
#pragma once

#include "faults/agent/agent.h"

/* Returns whether it ended at the first request, and so had the chance to clean up. */
bool wind_down(struct agent *agent);
