/* Fetches replies from the server of --serve URL, by libcurl. It follows no redirect. */
#pragma once

#include "faults/serve/reply.h"

#include <event2/event.h>

int upstream_start(struct event_base *base, const char *url, int64_t page_size, struct error *err);
/* Fills the reply bit by bit, and makes `news` active whenever there is more. */
void upstream_fetch(const struct request *request, struct reply *reply, struct event *news);
/* Lets the transfer, if there still is one, go on until the reply's buffer holds so much. */
void upstream_want(struct reply *reply, int64_t bytes);
void upstream_cancel(struct reply *reply);
