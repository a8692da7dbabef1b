/* Puts what became of a restarted job in words, and in its record. */
#pragma once

#include "lab/judge/restart/join.h"
#include "reports/record.h"

/* `junctions` is NULL if none of its samples could be compared. Returns the same as a sentence. */
char *tell_course(const struct evidence *evidence, const struct junction *junctions,
                  struct record *record);
/* Adds "; 8 samples were lost: ..." and the like. */
void tell_flaws(const struct evidence *evidence, const struct balance *balance, struct text *text,
                struct record *record);
void tell_order(const struct balance *balance, struct record *record);
/* NULL if it has none. */
char *tell_doubt(const struct junction *junction);
/* Of a last run that failed before its first batch. */
void tell_failure_to_resume(const struct evidence *evidence, struct record *record);
