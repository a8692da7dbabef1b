/* The fault plans of a sweep. Each follows from its phase, its number and the counts of calls. */
#pragma once

#include "lab/sweep/sweep.h"

struct plans {
    const struct sweep *sweep;
    bool is_split;   /* its calls are told apart by the ledger's first line and first batch */
    bool spreads;    /* it may not get to them all, so the first should not all be early calls */
    unsigned phases; /* PHASE_BIT of each that it runs */
    /* At each point: in the whole run, after the ledger's first line, and after the first batch. */
    int64_t all[POINTS_MAX], after_begin[POINTS_MAX], after_batch[POINTS_MAX];
    struct phase_result *counts; /* the result's */
};

/* Adds faults that count the calls at each of the sweep's points, and never fire. With `warm`, only
 * those that a warm start allows: perhaps none. */
void plans_add_counters(const struct plans *plans, bool warm, struct strings *faults);
/* Chooses the phases, and fills `counts`, by a cold run with those counters. */
int plans_take_counts(struct plans *plans, const struct record *clean, struct error *err);
/* Corrects `counts` by a warm run, which has done some imports earlier. */
void plans_take_warm_counts(struct plans *plans, const struct record *warm);
/* Gives plan `number` of the phase, below its `total`. False if that is another shard's. */
bool plans_get(const struct plans *plans, enum phase phase, int64_t number, struct strings *faults);
