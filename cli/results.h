/* How a command that has many records ends. */
#pragma once

#include "lab/sweep/result.h"
#include "reports/record.h"

/* Prints the table, writes the report files into `out` and serves --json (each may be NULL).
 * Returns the exit status. */
int results_present(const struct records *records, const char *out, const char *json_path);
/* The same, with further members for the JSON; they may be NULL. */
int results_present_with(const struct records *records, json_t *members, const char *out,
                         const char *json_path);
/* Prints it for people, and returns its exit status. */
int results_print_sweep(const struct sweep_result *result, const char *json_path);
