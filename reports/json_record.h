/* Records as JSON objects, for the code that does not use struct record yet. */
#pragma once

#include "base/json.h"
#include "reports/outcome.h"

/* A record with every member at its empty value. */
json_t *json_record_new(void);
/* Writes it atomically. Any name is allowed: the file's name is derived from it. */
int json_record_save(const json_t *record, const char *directory, struct error *err);
/* Refuses, by name, a file that is damaged or of a newer schema. */
json_t *json_record_load(const char *path, struct error *err);
/* Of a record, or of anything else with such a member. One that is not valid is inconclusive. */
enum outcome record_outcome(const json_t *record);
enum verdict record_verdict(const json_t *record);
void record_set_outcome(json_t *record, enum outcome outcome);
void record_set_verdict(json_t *record, enum verdict verdict, const char *summary);
/* The same, but it keeps the summary, and adds `reason` unless that is NULL. */
void record_overrule(json_t *record, enum verdict verdict, const char *reason);
/* How many of its faults fired. */
size_t json_record_count_fired(const json_t *record);

/* The diagnosis in one line, which the caller frees; NULL if it names no cause. */
char *json_record_cause(const json_t *record);
