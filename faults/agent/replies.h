/* Holds a request to the data server against the `http` faults. The server carries them out. */
#pragma once

#include "faults/agent/client.h"
#include "faults/agent/injector.h"
#include "faults/serve_link.h"

struct serve_answer replies_decide(struct injector *injector, const struct serve_message *request,
                                   struct connection connection);
