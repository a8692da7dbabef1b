/* What follows from several tries of one trial. */
#pragma once

#include "reports/record.h"

/* Starts as {0}. */
struct tries {
    int outcomes[OUTCOME_OK + 1];
    int count;
};

void tries_add(struct tries *tries, const struct record *record);
/* Whether `record` is the one to report rather than `other`. */
bool tries_is_worse(const struct record *record, const struct record *other);
/* Has the record that stands for them say how often each outcome came. */
void tries_sum_up(const struct tries *tries, struct record *record);
/* For a failure that came in some warm tries and in no cold one. It is not to be passed over, nor
 * to be believed. */
void tries_doubt(struct record *record, int cold_tries);
