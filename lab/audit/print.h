/* An audit's result, for people and as JSON. `scripts` is from audit_export. */
#pragma once

#include "lab/audit/audit.h"

void audit_add_text(struct text *out, const struct records *records, const struct strings *scripts);
json_t *audit_checks_to_json(const struct records *records, const struct strings *scripts);
