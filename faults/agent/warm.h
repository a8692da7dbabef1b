/* The agent's part in a warm start (faults/warm_link.h). */
#pragma once

#include "faults/plan.h"

/* For a trial, which begins among the server's processes: returns as the first process of a new
 * PID namespace, with a /proc of its own. */
int warm_nest(struct error *err);
/* Asks the server for a subject, which will speak on `channel`. */
int warm_request(const struct plan *plan, const struct sock_fprog *filter, bool has_faults,
                 int output, int channel, struct error *err);

/* For a server: before it is started, so that it gets WARM_PID and room for what it prints. */
void warm_prepare_server(int output);
/* Returns when the server has ended, or the host has no more use for it. */
void warm_await_server(pid_t server, int lifeline);
