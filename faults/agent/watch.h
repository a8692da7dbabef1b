/* The agent's one loop: serves the running subject until there is a reason to end the trial. */
#pragma once

#include "faults/agent/agent.h"

/* Sets `end`. It fails if the command cannot be started again. */
int watch_subject(struct agent *agent, struct error *err);
