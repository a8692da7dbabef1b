/* Starts the command, and under --restart starts it again when it has died. */
#pragma once

#include "faults/agent/agent.h"

int runs_start(struct agent *agent, struct error *err);
/* After a planned SIGTERM the job has the grace to end in, as from a scheduler. Says whether that
 * is running, and kills the job when it is over. */
bool runs_serve_notice(struct agent *agent);
bool runs_restart_is_due(const struct agent *agent);
/* Ends whatever is left of the run. */
void runs_kill(void);
/* For a ledger that has been read to its end since then. */
int runs_restart(struct agent *agent, struct error *err);
