/* The subject's end of a connection to the data server. */
#pragma once

#include "faults/agent/process_table.h"

struct connection {
    uint16_t client_port, server_port;
};

enum client_wait {
    CLIENT_GONE,
    CLIENT_WAITS_FOR_EVER, /* a main thread is blocked on the socket, with no timeout */
    CLIENT_WAITS_ON_TIMER, /* a timeout of its own is running */
    CLIENT_WAITS,          /* in short steps, or out of sight */
};

/* The process that made it, or 0 if none holds it any longer. */
pid_t client_process(struct connection connection);
/* A timer shorter than `least` may be only a step of a loop that polls. */
enum client_wait client_look(const struct process_table *table, struct connection connection,
                             int64_t least);
