/* The public loader. open.c puts its parts together, deliver.c keeps the caller's position, and
 * info.c answers questions. */
#pragma once

#include "loader/pipeline.h"

#include <sys/types.h>

struct ll_loader {
    pid_t owner;
    struct source *source; /* over the ring's copy of the index */
    struct ring *ring;
    struct pipeline pipeline;
    struct position position;
    bool has_old_defaults; /* as in struct state */
    bool is_eval_by_default;
    uint64_t epoch_skips;
    struct events events;
    bool events_were_offered;
    ll_error failure; /* repeated until the caller moves; LL_OK if there is none */
    ll_info info;
};
