#include "reports/merge.h"

#include "base/files.h"
#include "reports/record.h"

#include <inttypes.h>

static bool has_records(const char *directory)
{
    AUTO_FREE char *records = xformat("%s/records", directory);
    return is_directory(records);
}

/* `loaded` holds real paths, so that a directory that is named twice counts once. */
static int load_once(json_t *records, struct strings *loaded, const char *directory,
                     struct error *err)
{
    AUTO_FREE char *real = realpath(directory, NULL);
    if (!real)
        return error_errno(err, ERROR_INPUT, "cannot read %s", directory);
    if (strings_contain(loaded, real))
        return 0;
    strings_add(loaded, real);
    AUTO_JSON json_t *more = json_record_load_all(directory, err);
    return more ? json_array_extend(records, more) : -1;
}

static int load_directory(json_t *records, struct strings *loaded, const char *directory,
                          struct error *err)
{
    if (has_records(directory))
        return load_once(records, loaded, directory, err);
    AUTO_STRINGS struct strings names = {0};
    if (directory_list(directory, &names, err) < 0) {
        err->kind = ERROR_INPUT;
        return -1;
    }
    bool any = false;
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *below = xformat("%s/%s", directory, names.items[i]);
        if (!has_records(below))
            continue;
        if (load_once(records, loaded, below, err) < 0)
            return -1;
        any = true;
    }
    return any ? 0
               : error_set(err, ERROR_INPUT,
                           "%s has no records/: name a directory that --out filled", directory);
}

json_t *merge_load(const struct strings *directories, struct error *err)
{
    AUTO_JSON json_t *records = json_array();
    AUTO_STRINGS struct strings loaded = {0};
    for (size_t i = 0; i < directories->count; i++) {
        if (load_directory(records, &loaded, directories->items[i], err) < 0)
            return NULL;
    }
    if (json_array_size(records) > 0)
        return take_pointer(&records);
    error_set(err, ERROR_INPUT, "there are no records in %s", directories->items[0]);
    return NULL;
}

/* Of a run, which maps the number of each trial that has a record to that record's `suite`. */
static const json_t *any_suite(json_t *run)
{
    return json_object_iter_value(json_object_iter(run));
}

/* 0 if there is none. */
static int64_t first_missing_trial(json_t *run)
{
    for (int64_t trial = 1; trial <= json_get_integer(any_suite(run), "trials"); trial++) {
        AUTO_FREE char *key = xformat("%" PRId64, trial);
        if (!json_object_get(run, key))
            return trial;
    }
    return 0;
}

static int check_run(json_t *run, json_t *runs_of_plan, struct error *err)
{
    const json_t *suite = any_suite(run);
    int64_t total = json_get_integer(suite, "trials"), shards = json_get_integer(suite, "shards");
    int64_t trial = first_missing_trial(run);
    if (trial == 0)
        return 0;
    if (shards <= 1)
        return error_set(err, ERROR_INPUT,
                         "a suite has records of only %zu of its %" PRId64
                         " trials: finish it with 'suite --resume', or give --partial",
                         json_object_size(run), total);
    int64_t shard = (trial - 1) % shards + 1;
    AUTO_FREE char *key = xformat("%" PRId64, trial);
    const char *name;
    json_t *other;
    json_object_foreach (runs_of_plan, name, other) {
        if (json_object_get(other, key))
            return error_set(err, ERROR_INPUT,
                             "shard %" PRId64 "/%" PRId64
                             " is from run %.80s and another from run %.80s, so one is out of "
                             "date: run all of them with one --run-id, or into an empty directory",
                             shard, shards, name, json_get_string(suite, "run"));
    }
    return error_set(
        err, ERROR_INPUT,
        "shard %" PRId64 "/%" PRId64 " is missing, unfinished or was run with other options: "
        "there are records of %zu of the suite's %" PRId64 " trials (--partial shows them)",
        shard, shards, json_object_size(run), total);
}

static json_t *object_at(json_t *parent, const char *key)
{
    if (!json_object_get(parent, key))
        json_object_set_new(parent, key, json_object());
    return json_object_get(parent, key);
}

int merge_check_complete(const json_t *records, struct error *err)
{
    AUTO_JSON json_t *plans = json_object();
    for (size_t i = 0; i < json_array_size(records); i++) {
        json_t *suite = json_object_get(json_array_get(records, i), "suite");
        const char *plan = json_get_string(suite, "plan");
        AUTO_FREE char *trial = xformat("%" PRId64, json_get_integer(suite, "trial"));
        if (*plan)
            json_object_set(object_at(object_at(plans, plan), json_get_string(suite, "run")), trial,
                            suite);
    }
    const char *plan, *name;
    json_t *runs, *run;
    json_object_foreach (plans, plan, runs) {
        json_object_foreach (runs, name, run) {
            if (check_run(run, runs, err) < 0)
                return -1;
        }
    }
    return 0;
}
