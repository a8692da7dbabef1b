/* The members of a record that only tell what was asked for and what was measured. */
#pragma once

#include "lab/evidence/evidence.h"
#include "lab/judge/samples.h"
#include "reports/record.h"

void describe_spec(const struct evidence *evidence, struct record *record);
void describe_execution(const struct execution *execution, struct record *record);
void describe_history(const struct history *history, struct record *record);
/* Where its threads wait, if it hangs. It is part of describe_history. */
void describe_hang(const struct history *history, struct record *record);
void describe_samples(const struct sample_check *check, const struct history *history,
                      struct record *record);
