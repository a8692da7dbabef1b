#include "lab/suite/earlier.h"

#include "base/files.h"
#include "reports/record.h"

static const char *plan_of(const json_t *record)
{
    return json_get_string(json_object_get(record, "suite"), "plan");
}

static const char *run_of(const json_t *record)
{
    return json_get_string(json_object_get(record, "suite"), "run");
}

static bool is_of_this_shard(const struct suite_identity *suite, const json_t *record)
{
    return strcmp(plan_of(record), suite->plan) == 0 &&
           json_object_get(suite->names, json_get_string(record, "name"));
}

static bool is_of_another_suite(const struct suite_identity *suite, const json_t *record)
{
    return *plan_of(record) && strcmp(plan_of(record), suite->plan) != 0;
}

int earlier_resume(struct suite_identity *suite, json_t *finished, struct error *err)
{
    AUTO_JSON json_t *records = json_record_load_all(suite->out, err);
    if (!records)
        return -1;
    for (size_t i = 0; i < json_array_size(records); i++) {
        json_t *record = json_array_get(records, i);
        if (is_of_another_suite(suite, record))
            return error_set(err, ERROR_INPUT,
                             "--resume: %s holds a suite with other scenarios or options: give the "
                             "same ones, or start anew without --resume",
                             suite->out);
        if (!is_of_this_shard(suite, record))
            continue;
        if (!suite->run)
            suite->run = xstrdup(run_of(record));
        if (strcmp(run_of(record), suite->run) == 0)
            json_object_set(finished, json_get_string(record, "name"), record);
    }
    if (!suite->run)
        suite->run = xstrdup("1");
    return 0;
}

/* Else a suite that is interrupted would leave the verdicts of the one before it on show. */
static int remove_reports(const char *out, struct error *err)
{
    static const char *const reports[] = {"report.html", "junit.xml", "summary.md", "gate.md"};
    for (size_t i = 0; i < ARRAY_LENGTH(reports); i++) {
        AUTO_FREE char *path = xformat("%s/%s", out, reports[i]);
        if (unlink(path) < 0 && errno != ENOENT)
            return error_errno(err, ERROR_SYSTEM, "cannot remove %s", path);
    }
    return 0;
}

int earlier_set_aside(struct suite_identity *suite, struct error *err)
{
    AUTO_FREE char *records = xformat("%s/records", suite->out);
    AUTO_FREE char *previous = xformat("%s/previous/records", suite->out);
    AUTO_STRINGS struct strings files = {0};
    if (directory_list(records, &files, err) < 0)
        return -1;
    bool first = true;
    unsigned long starts = 0;
    for (size_t i = 0; i < files.count; i++) {
        struct error unreadable;
        AUTO_FREE char *from = xformat("%s/%s", records, files.items[i]);
        AUTO_FREE char *to = xformat("%s/%s", previous, files.items[i]);
        AUTO_JSON json_t *record =
            ends_with(from, ".json") ? json_record_load(from, &unreadable) : NULL;
        if (!is_of_this_shard(suite, record) && !is_of_another_suite(suite, record))
            continue;
        if (is_of_this_shard(suite, record))
            starts = strtoul(run_of(record), NULL, 10);
        if (first && (directory_make(previous, err) < 0 || remove_reports(suite->out, err) < 0))
            return -1;
        first = false;
        /* A shard that shares the directory may have moved it first. */
        if (rename(from, to) < 0 && errno != ENOENT)
            return error_errno(err, ERROR_SYSTEM, "cannot move %s to %s", from, previous);
    }
    if (!suite->run)
        suite->run = xformat("%lu", starts + 1);
    return 0;
}
