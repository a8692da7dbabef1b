/* The judge: a pure function from evidence to a record. No other code sets an outcome or a
 * verdict. It starts nothing; where it lacks a run it asks for it, and is then called again. */
#pragma once

#include "lab/evidence/evidence.h"
#include "reports/record.h"

/* Returns an enum judgement, or -1 if the ledgers cannot be sorted. With JUDGED it replaces
 * `*result`, which may be NULL. */
int judge(const struct evidence *evidence, struct record **result, struct error *err);
/* The record of a scenario that gave no spec. */
struct record *judge_statement(struct statement statement);
/* Why this history is no use as a control, or NULL. The caller frees it. */
char *judge_control(const struct spec *spec, const struct history *history);
