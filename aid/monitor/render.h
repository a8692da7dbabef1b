/* A report as text to paste, as JSON, and as a page. */
#pragma once

#include "aid/monitor/report.h"

/* The report's finding in triage's form, with the remedies that triage has for it. Without `rules`
 * it has none. It borrows from both. */
struct diagnosis report_diagnose(const struct report *report, const struct triage_rules *rules);
/* aid/triage/monitored.c knows its first line, its last, and some headings. */
void render_report_text(const struct report *report, const struct diagnosis *diagnosis,
                        struct text *out);
json_t *report_to_json(const struct report *report, const struct diagnosis *diagnosis);
/* ERROR_INPUT if it is no report, or one of a newer release. */
int report_from_json(const json_t *json, struct report *report, struct error *err);
void render_report_page(const char *json, const char *text, struct text *out);
