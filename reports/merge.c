#include "reports/merge.h"

#include "base/files.h"
#include "base/numbers.h"
#include "reports/out.h"

#include <inttypes.h>

static bool has_records(const char *directory)
{
    AUTO_FREE char *records = xformat("%s/records", directory);
    return is_directory(records);
}

/* `loaded` holds real paths, so that a directory that is named twice counts once. */
static int load_once(struct records *records, struct strings *loaded, const char *directory,
                     struct error *err)
{
    AUTO_FREE char *real = realpath(directory, NULL);
    if (!real)
        return error_errno(err, ERROR_INPUT, "cannot read %s", directory);
    if (strings_contain(loaded, real))
        return 0;
    strings_add(loaded, real);
    return records_load(records, directory, err);
}

static int load_directory(struct records *records, struct strings *loaded, const char *directory,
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

int merge_load(struct records *records, const struct strings *directories, bool partial,
               struct error *err)
{
    AUTO_STRINGS struct strings loaded = {0};
    for (size_t i = 0; i < directories->count; i++) {
        if (load_directory(records, &loaded, directories->items[i], err) < 0)
            return -1;
    }
    for (size_t i = 0; i < loaded.count && !partial; i++) {
        if (out_check_started(loaded.items[i], err) < 0)
            return -1;
    }
    if (records->count == 0)
        return error_set(err, ERROR_INPUT, "there are no records in %s", directories->items[0]);
    return 0;
}

/* The latest run comes first, so that the shard which is named is the one that is out of date. */
static int compare_runs(const struct record_suite *a, const struct record_suite *b)
{
    int order = strcmp(a->plan, b->plan);
    return order ? order : strverscmp(b->run, a->run);
}

static int compare_trials(const void *left, const void *right)
{
    const struct record_suite *a = left, *b = right;
    int order = compare_runs(a, b);
    return order ? order : compare_numbers(a->trial, b->trial);
}

/* `run` has records of `found` trials, and `trial` is the first that it lacks. */
static int explain_gap(const struct records *records, const struct record_suite *run, int64_t trial,
                       int64_t found, struct error *err)
{
    if (run->shards <= 1)
        return error_set(err, ERROR_INPUT,
                         "a suite has records of only %" PRId64 " of its %" PRId64
                         " trials: finish it with 'suite --resume', or give --partial",
                         found, run->trials);
    int64_t shard = (trial - 1) % run->shards + 1;
    for (size_t i = 0; i < records->count; i++) {
        const struct record_suite *other = &records->items[i]->suite;
        if (other->trial == trial && strcmp(other->plan, run->plan) == 0)
            return error_set(err, ERROR_INPUT,
                             "shard %" PRId64 "/%" PRId64
                             " is from run %.80s and another from run %.80s, so one is out of "
                             "date: run all of them with one --run-id, or into an empty directory",
                             shard, run->shards, other->run, run->run);
    }
    return error_set(
        err, ERROR_INPUT,
        "shard %" PRId64 "/%" PRId64 " is missing, unfinished or was run with other options: "
        "there are records of %" PRId64 " of the suite's %" PRId64 " trials (--partial shows them)",
        shard, run->shards, found, run->trials);
}

int merge_check_complete(const struct records *records, struct error *err)
{
    size_t count = records->count;
    AUTO_FREE struct record_suite *sorted = xcalloc(count, sizeof *sorted);
    for (size_t i = 0; i < count; i++)
        sorted[i] = records->items[i]->suite;
    qsort(sorted, count, sizeof *sorted, compare_trials);
    for (size_t first = 0, i = 0; first < count; first = i) {
        const struct record_suite *run = &sorted[first];
        int64_t missing = 1, found = 0;
        for (; i < count && compare_runs(&sorted[i], run) == 0; i++) {
            missing += sorted[i].trial == missing;
            found += i == first || sorted[i].trial != sorted[i - 1].trial;
        }
        if (*run->plan && missing <= run->trials)
            return explain_gap(records, run, missing, found, err);
    }
    return 0;
}
