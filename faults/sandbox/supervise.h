/* Stays with a running sandbox: holds its lifeline, passes its output on, and waits for its end. */
#pragma once

#include "faults/sandbox/sandbox.h"

/* Called every second for as long as the agent has not started. */
struct nudge {
    void (*call)(const void *context);
    const void *context;
};

/* `files` is the agent's directory as the host sees it. `said` gets what the command itself wrote,
 * which tells why a sandbox did not start. After an interrupt it still waits for the end. */
int supervise(const struct launch *launch, const struct strings *command, const char *files,
              struct nudge nudge, struct text *said, struct error *err);
