#include "reports/record.h"

json_t *json_record_new(void)
{
    AUTO_RECORD struct record *record = record_new();
    return record_to_json(record);
}

int json_record_save(const json_t *json, const char *directory, struct error *err)
{
    AUTO_RECORD struct record *record = record_from_json(json, "a trial's result", err);
    return record ? record_save(record, directory, err) : -1;
}

json_t *json_record_load(const char *path, struct error *err)
{
    AUTO_RECORD struct record *record = record_load(path, err);
    return record ? record_to_json(record) : NULL;
}

enum outcome record_outcome(const json_t *record)
{
    int outcome = index_of(outcome_names, json_get_string(record, "outcome"));
    return outcome < 0 ? OUTCOME_INCONCLUSIVE : (enum outcome)outcome;
}

enum verdict record_verdict(const json_t *record)
{
    int verdict = index_of(verdict_names, json_get_string(record, "verdict"));
    return verdict < 0 ? VERDICT_INCONCLUSIVE : (enum verdict)verdict;
}

void record_set_outcome(json_t *record, enum outcome outcome)
{
    json_object_set_new(record, "outcome", json_string(outcome_names[outcome]));
}

void record_set_verdict(json_t *record, enum verdict verdict, const char *summary)
{
    json_object_set_new(record, "verdict", json_string(verdict_names[verdict]));
    json_object_set_new(record, "summary", json_text(summary));
}

void record_overrule(json_t *record, enum verdict verdict, const char *reason)
{
    AUTO_FREE char *summary = xformat("%s%s%s", json_get_string(record, "summary"),
                                      reason ? "; " : "", reason ? reason : "");
    record_set_verdict(record, verdict, summary);
}

size_t json_record_count_fired(const json_t *record)
{
    size_t fired = 0, i;
    const json_t *fault;
    json_array_foreach (json_object_get(record, "faults"), i, fault)
        fired += json_get_bool(fault, "fired");
    return fired;
}

char *json_record_cause(const json_t *record)
{
    const json_t *diagnosis = json_object_get(record, "diagnosis");
    const char *cause = json_get_string(diagnosis, "cause");
    if (!*cause || strcmp(cause, "unknown") == 0)
        return NULL;
    return xformat("%s (%s confidence): %s", cause, json_get_string(diagnosis, "confidence"),
                   json_get_string(diagnosis, "title"));
}
