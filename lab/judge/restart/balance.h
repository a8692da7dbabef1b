/* Holds one loader's samples, with the runs joined, against the control's: epoch by epoch, over all
 * ranks, in any order. */
#pragma once

#include "lab/judge/restart/legs.h"

enum {
    EXAMPLES_MAX = 1000
};

enum flaw {
    FLAW_LOST, /* its examples are lines of the control */
    FLAW_REPEATED,
    FLAW_WRONG,
    FLAW_EXTRA,
    FLAW_COUNT,
};

struct flaws {
    int64_t count;
    size_t example_count;
    int64_t examples[EXAMPLES_MAX]; /* offsets in a ledger */
};

/* Starts as {0}. */
struct balance {
    struct flaws flaws[FLAW_COUNT];
    int64_t matched;
    int64_t resumed;     /* how many were compared that came after the last restart */
    int64_t substituted; /* they stand for others, as after another shuffle with drop_last */
    int64_t unsettled;   /* the same, in an epoch that cannot show whether that is right */
    bool wrong_by_id;    /* else a wrong sample is only one that the control never had */
    bool is_reordered;
    int replaying_epoch, replayed_epoch; /* from 1: the former begins as the latter did */
};

struct scales {
    const struct job *control;
    int loader;
    size_t ranks;
    const struct items *joined; /* for each rank */
    int last_run;
    bool is_open;   /* it need not have got to the end */
    bool by_digest; /* even where there are IDs */
};

void balance_add(struct balance *balance, const struct scales *scales);
int64_t balance_flaws(const struct balance *balance);
