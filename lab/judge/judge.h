/* The judge: a pure function from evidence to a record. No other code sets an outcome or a
 * verdict. It starts nothing; where it lacks a run it asks for it, and is then called again. */
#pragma once

#include "lab/judge/evidence.h"
#include "reports/record.h"

enum judgement {
    JUDGED,
    WANTS_SECOND_CONTROL, /* to learn what the subject repeats, and what comes past --stop-after */
    WANTS_RESEEDED_CONTROL, /* to learn which parts of its samples are drawn at random */
    WANTS_TWIN,             /* to learn whether a fault that never fired can fire at all */
    WANTS_UNVARIED,         /* to learn whether a control has failed of --vary */
    WANTS_FRESH_WORKERS,    /* to learn whether epochs are alike only because workers persist */
};

/* Returns an enum judgement, or -1 if the ledgers cannot be sorted. With JUDGED it replaces
 * `*result`, which may be NULL. */
int judge(const struct evidence *evidence, struct record **result, struct error *err);
/* The record of a scenario that gave no spec. */
struct record *judge_statement(struct statement statement);
/* Why this history is no use as a control, or NULL. The caller frees it. */
char *judge_control(const struct spec *spec, const struct history *history);
