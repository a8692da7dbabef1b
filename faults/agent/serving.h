/* The agent's side of --serve (faults/serve_link.h). */
#pragma once

#include "faults/agent/injector.h"
#include "faults/agent/patience.h"

struct serving {
    int link; /* -1 without a server */
    struct patience patience;
};

/* Call it once the trial's clock runs, and before the subject starts. */
int serving_start(struct serving *serving, const struct injector *injector, struct error *err);
/* Takes one message from the link. */
void serving_on_message(struct serving *serving, struct injector *injector,
                        struct liveness *liveness);
