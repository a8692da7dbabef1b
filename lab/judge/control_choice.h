/* Which run a trial's samples are held against. */
#pragma once

#include "lab/evidence/evidence.h"
#include "lab/judge/samples.h"
#include "reports/record.h"

/* Chooses it and makes the check. Returns an enum judgement, or -1. */
int control_choice_check(const struct evidence *evidence, struct sample_check *check,
                         struct record *record, struct error *err);
