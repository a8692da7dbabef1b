/* The host's end of a fork server (faults/warm_link.h). */
#pragma once

#include "faults/sandbox/sandbox.h"

struct fork_server;

/* Runs the launch's command, with `env` for its plan's, up to the fork point of that number.
 * ERROR_UNSUPPORTED says why it cannot serve. */
struct fork_server *fork_server_start(const struct launch *launch, const struct strings *env,
                                      int64_t point, struct error *err);
/* Makes it a warm start from this server, which must outlast it. */
void fork_server_lend(const struct fork_server *server, struct launch *launch);
/* Returns when all its processes have ended. Takes NULL too. */
void fork_server_stop(struct fork_server *server);
