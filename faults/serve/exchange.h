/* One request and its reply: it is fetched from the source, the agent is asked what the faults make
 * of it, and it is sent piece by piece. */
#pragma once

#include "faults/serve/folder.h"
#include "faults/serve/request.h"

struct source {
    struct folder folder; /* with no root, it is the server of upstream.h */
    int64_t page_size;
};

/* libevent's callback for a request; `source` is one of the above. */
void exchange_begin(struct evhttp_request *http, void *source);
