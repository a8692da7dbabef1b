#include "reports/record.h"

#include "base/files.h"

#include <ctype.h>
#include <inttypes.h>
#include <xxhash.h>

json_t *record_new(void)
{
    json_t *samples = json_pack("{si si si si si si si}", "delivered", 0, "lost", 0, "duplicated",
                                0, "wrong", 0, "skipped", 0, "padded", 0, "unchecked", 0);
    return json_pack(
        "{si ss s{} ss ss ss ss s[] s[] s{} s[] s[] so ss sf sn sn sn sn si ss ss s{}}", "schema",
        RECORD_SCHEMA, "name", "", "labels", "outcome", "unsupported", "verdict", "skip", "summary",
        "", "fidelity", "real", "findings", "command", "limits", "faults", "damage", "samples",
        samples, "checked", "nothing", "seconds", 0.0, "samples_per_s", "batch_latency_s",
        "recovery_s", "exit", "shm_peak_bytes", 0, "output_tail", "", "replay", "", "environment");
}

/* Readable, and with a hash wherever two names could otherwise meet in one file. */
static char *file_name(const char *name)
{
    AUTO_FREE char *plain = xstrndup(name, 160);
    for (char *c = plain; *c; c++) {
        if (!isalnum((unsigned char)*c) && *c != '_' && (c == plain || !strchr("-.", *c)))
            *c = '_';
    }
    if (*name && strcmp(plain, name) == 0)
        return xformat("%s.json", name);
    return xformat("%s-%08" PRIx32 ".json", plain, (uint32_t)XXH3_64bits(name, strlen(name)));
}

int record_save(const json_t *record, const char *directory, struct error *err)
{
    AUTO_FREE char *folder = xformat("%s/records", directory);
    AUTO_FREE char *name = file_name(json_get_string(record, "name"));
    AUTO_FREE char *path = xformat("%s/%s", folder, name);
    AUTO_FREE char *json = json_dumps(record, JSON_INDENT(1) | JSON_REAL_PRECISION(9));
    if (!json)
        return error_set(err, ERROR_SYSTEM, "cannot encode the record for %s", path);
    if (directory_make(folder, err) < 0)
        return -1;
    return file_write_durable(path, json, strlen(json), err);
}

/* The first member that every record has and this one lacks, or has in another form; else NULL. */
static char *find_damage(const json_t *record)
{
    static const char *const fidelities[] = {"real", "injected", "simulated", NULL};
    AUTO_JSON json_t *model = record_new();
    const char *key;
    json_t *usual;
    json_object_foreach (model, key, usual) {
        const json_t *value = json_object_get(record, key);
        bool alike = value && (json_is_null(usual) || json_typeof(value) == json_typeof(usual) ||
                               (json_is_number(usual) && json_is_number(value)));
        if (!alike)
            return xstrdup(key);
    }
    return index_of(fidelities, json_get_string(record, "fidelity")) < 0 ? xstrdup("fidelity")
                                                                         : NULL;
}

json_t *record_load(const char *path, struct error *err)
{
    json_error_t problem;
    AUTO_JSON json_t *record = json_load_file(path, 0, &problem);
    int64_t schema = json_get_integer(record, "schema");
    AUTO_FREE char *damage = find_damage(record);
    if (!record)
        error_set(err, ERROR_INPUT, "%s is not a record: %s", path, problem.text);
    else if (schema > RECORD_SCHEMA)
        error_set(err, ERROR_INPUT,
                  "%s has schema %" PRId64 ", and this loaderlab reads up to %d: upgrade it", path,
                  schema, RECORD_SCHEMA);
    else if (schema < 1 || index_of(outcome_names, json_get_string(record, "outcome")) < 0 ||
             index_of(verdict_names, json_get_string(record, "verdict")) < 0)
        error_set(err, ERROR_INPUT, "%s is not a record: no valid schema, outcome and verdict",
                  path);
    else if (damage)
        error_set(err, ERROR_INPUT, "%s is not a record: no valid '%s'", path, damage);
    else
        return take_pointer(&record);
    return NULL;
}

json_t *record_load_all(const char *directory, struct error *err)
{
    AUTO_FREE char *folder = xformat("%s/records", directory);
    AUTO_STRINGS struct strings names = {0};
    if (directory_list(folder, &names, err) < 0) {
        err->kind = ERROR_INPUT;
        return NULL;
    }
    AUTO_JSON json_t *records = json_array();
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = xformat("%s/%s", folder, names.items[i]);
        if (ends_with(path, ".json") && json_array_append_new(records, record_load(path, err)) < 0)
            return NULL;
    }
    return take_pointer(&records);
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

size_t record_count_fired(const json_t *record)
{
    size_t fired = 0, i;
    const json_t *fault;
    json_array_foreach (json_object_get(record, "faults"), i, fault)
        fired += json_get_bool(fault, "fired");
    return fired;
}

char *record_cause(const json_t *record)
{
    const json_t *diagnosis = json_object_get(record, "diagnosis");
    const char *cause = json_get_string(diagnosis, "cause");
    if (!*cause || strcmp(cause, "unknown") == 0)
        return NULL;
    return xformat("%s (%s confidence): %s", cause, json_get_string(diagnosis, "confidence"),
                   json_get_string(diagnosis, "title"));
}
