/* What an audit keeps: records in --out, and scripts in --export. A NULL directory means none. */
#pragma once

#include "lab/audit/audit.h"

/* Claims --out, and moves this subject's earlier records to previous/records: were this audit to
 * fail, a gate would take them for its own. */
int audit_claim_out(const char *directory, const char *subject, int *claim, struct error *err);
/* Saves the records, and renders the reports of all the records there. */
int audit_save(const struct audit_result *result, const char *directory, struct error *err);
/* Adds the path of each record's script, or "". It replaces no file but such a script. */
int audit_export(const struct audit_result *result, const char *directory, struct strings *paths,
                 struct error *err);
