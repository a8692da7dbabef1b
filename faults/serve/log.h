/* Keeps what faults/requests.h tells of, in bounded memory. */
#pragma once

#include "faults/serve/reply.h"

/* One request that has ended, or been struck. */
struct logged {
    double at_s;
    const struct request *request;
    const struct reply *reply;
    int64_t offset, length; /* what it asked for; -1 for all the rest */
    int status;             /* -1 if no reply began */
    int64_t bytes;
    int fault;
    bool failed, is_whole;
    struct request_entry *entry; /* log_add sets it, if it lists the request */
};

void log_add(struct logged *logged);
/* After that: the client left before the place where the fault was to strike. */
void log_take_back(const struct logged *logged);
/* Adds the `requests` event to the history. */
int log_write(const char *history, struct error *err);
