/* Why a job stands still, and who waits for whom. */
#pragma once

#include "aid/monitor/ranks.h"
#include "aid/monitor/stacks.h"

/* Starts as {0}. */
struct stall {
    int64_t since; /* 0 if there is none */
    int64_t still_at, batches; /* when it was last seen so, and how far it had come */
    bool is_in_loader;
    struct finding finding;
    struct stacks stacks;
    struct rank_views views;
};

/* Takes the stacks, which the job survives. With `since` 0, a loader has just given up waiting. */
struct stall stall_examine(const struct history *history, const struct channel *channel,
                           int64_t since);
void stall_free(struct stall *stall);
