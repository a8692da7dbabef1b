/* How a command that has many records ends. */
#pragma once

#include "reports/record.h"

/* Prints the table, writes the report files into `out` and serves --json (each may be NULL).
 * Returns the exit status. */
int results_present(const struct records *records, const char *out, const char *json_path);
