/* The server's end of faults/serve_link.h. */
#pragma once

#include "faults/serve/reply.h"
#include "faults/serve_link.h"

/* Waits for the agent. Returns the socket to listen on, or -1 if the trial ended first. */
int link_await(void);
/* Seconds by the trial's clock. */
double link_seconds(void);
bool link_is_exposed(void);
/* What the faults make of the reply. */
struct serve_answer link_ask(const struct request *request, const struct reply *reply,
                             uint16_t client_port);
void link_tell_of_progress(void);
void link_tell_of_trouble(void);
