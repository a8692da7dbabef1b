/* Records (docs/record.md) as files: DIR/records/NAME.json. */
#pragma once

#include "base/json.h"
#include "reports/outcome.h"

enum {
    RECORD_SCHEMA = 1
};

/* A record with every member at its empty value. */
json_t *record_new(void);
/* Writes it atomically. Any name is allowed: the file's name is derived from it. */
int record_save(const json_t *record, const char *directory, struct error *err);
/* Refuses, by name, a file that is damaged or of a newer schema. */
json_t *record_load(const char *path, struct error *err);
/* An array of the directory's records, in the order of their file names. */
json_t *record_load_all(const char *directory, struct error *err);
/* Of a record, or of anything else with such a member. One that is not valid is inconclusive. */
enum outcome record_outcome(const json_t *record);
enum verdict record_verdict(const json_t *record);
void record_set_outcome(json_t *record, enum outcome outcome);
void record_set_verdict(json_t *record, enum verdict verdict, const char *summary);
/* The same, but it keeps the summary, and adds `reason` unless that is NULL. */
void record_overrule(json_t *record, enum verdict verdict, const char *reason);
/* How many of its faults fired. */
size_t record_count_fired(const json_t *record);

/* The diagnosis in one line, which the caller frees; NULL if it names no cause. */
char *record_cause(const json_t *record);
