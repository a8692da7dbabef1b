/* Why a job stands still, and who waits for whom. */
#pragma once

#include "aid/monitor/ranks.h"
#include "aid/monitor/stacks.h"

/* The first two count only if the job ends in them. */
enum stall_kind {
    STALL_SUSPECTED, /* too short yet to ask for stacks, but the user may lose patience sooner */
    STALL_TIMED_OUT, /* the loader has just given up waiting */
    STALL_REPORTED,
};

/* Starts as {0}. */
struct stall {
    enum stall_kind kind;
    int64_t since;             /* 0 if there is none */
    int64_t still_at, batches; /* when it was last seen so, and how far it had come */
    bool is_in_loader;
    struct finding finding;
    struct stacks stacks;
    struct rank_views views;
};

/* Takes the stacks, which the job survives. After a timeout `since` is 0. */
struct stall stall_examine(const struct history *history, const struct channel *channel,
                           enum stall_kind kind, int64_t since);
void stall_free(struct stall *stall);
