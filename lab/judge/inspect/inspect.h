/* --inspect: mistakes that a control would share, so that no comparison finds them. */
#pragma once

#include "lab/evidence/evidence.h"
#include "reports/record.h"

/* Adds its findings. Unless the trial `has_finished`, it only says what it has found wrong. False
 * if it needs the evidence's `fresh_workers` first. */
bool inspect_trial(const struct evidence *evidence, bool has_finished, struct record *record);

/* Adds what an audit has measured for the check that the spec names. */
void inspect_audit(const struct evidence *evidence, struct record *record);
/* Its note of that kind for that check, or NULL. */
const json_t *audit_find_note(const struct account *account, const char *kind, const char *check);
