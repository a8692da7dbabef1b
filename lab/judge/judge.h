/* The judge: a pure function from a history, and the audit of its ledger, to a record's findings.
 */
#pragma once

#include "base/json.h"
#include "lab/judge/audit.h"
#include "reports/outcome.h"

/* Sets all that the history tells, `findings`, `outcome` and `summary` too. `record` must have
 * `faults`, each with its `spec`. */
void judge_trial(const json_t *history, const struct audit *audit, json_t *record);
/* For a trial on damaged data, before judge_trial: adds a finding unless it surely met the damage.
 */
void judge_damage(const json_t *history, const struct audit *audit, json_t *record);
/* For a trial that did not run to a history: its one finding. */
void judge_without_history(json_t *record, enum outcome outcome, const char *reason);

/* Whether the command exited with status 0, and no main process got a planned signal. */
bool judge_claims_success(const json_t *history);
/* Why this history is no use as a control, or NULL. The caller frees it. */
char *judge_control(const json_t *history);
