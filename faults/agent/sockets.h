/* Keeps the subject from the host's Unix sockets where Landlock is too old to. The agent notes each
 * name that the subject binds, and lets it reach no other. */
#pragma once

#include "faults/agent/call.h"

#include <stdbool.h>

/* For a call to bind, connect, sendto, sendmsg or sendmmsg. */
bool sockets_allow(struct call *call, bool has_own_network);
