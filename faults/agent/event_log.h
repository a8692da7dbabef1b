/* The agent's clocks, and its end of the history (faults/history.h). */
#pragma once

#include "base/clock.h"
#include "faults/history.h"

#define NEVER INT64_MAX

int event_log_open(const char *path, struct error *err);
/* Makes this moment time 0. */
void trial_clock_start(void);
int64_t trial_time(void);
/* The other clock: how many lines of the ledger have been read. */
void trial_count_line(void);
int64_t trial_lines(void);
/* Takes the reference to `members`, which may be NULL. */
void event_log_add(const char *event, json_t *members);
