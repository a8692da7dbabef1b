#include "lab/sweep/sweep.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/interrupt.h"
#include "base/progress.h"
#include "lab/sweep/inquiry.h"
#include "lab/sweep/jobs.h"
#include "lab/sweep/plans.h"
#include "reports/out.h"

#define RECORD_NAME "sweep-%s-%zu"

enum {
    SWEEP_SCHEMA = 1
};

static bool has_finding(const json_t *record, const char *outcome)
{
    size_t i;
    const json_t *finding;
    json_array_foreach (json_object_get(record, "findings"), i, finding) {
        if (strcmp(json_get_string(finding, "outcome"), outcome) == 0)
            return true;
    }
    return false;
}

/* The counters never fire, so `not-fired` is as well as it can go. */
static json_t *run_clean(const struct trial *base, struct plans *plans, struct error *err)
{
    AUTO_STRINGS struct strings counters = {0};
    plans_add_counters(plans->sweep, &counters);
    AUTO_JSON json_t *record = jobs_run_here(base, &counters, err);
    if (!record)
        return NULL;
    enum outcome outcome = record_outcome(record);
    if (outcome < OUTCOME_NOT_FIRED) {
        error_set(err, outcome == OUTCOME_UNSUPPORTED ? ERROR_UNSUPPORTED : ERROR_SYSTEM,
                  "a sweep needs a clean run first, and that was %s: %s", outcome_names[outcome],
                  json_get_string(record, "summary"));
        return NULL;
    }
    plans_take_counts(plans, record);
    if (plans_count(plans) > 0)
        return take_pointer(&record);
    error_set(err, ERROR_INPUT,
              "the command makes no call at those points, so there is none to fail");
    return NULL;
}

static void increment(json_t *counts, const char *name)
{
    json_object_set_new(counts, name, json_integer(json_get_integer(counts, name) + 1));
}

static bool any_fired(const json_t *record, size_t first)
{
    const json_t *faults = json_object_get(record, "faults");
    for (size_t i = first; i < json_array_size(faults); i++) {
        if (json_get_bool(json_array_get(faults, i), "fired"))
            return true;
    }
    return false;
}

/* A random plan has done its work if any of its faults fired. */
static const char *counted_outcome(const json_t *record, const struct trial *base)
{
    const char *outcome = json_get_string(record, "outcome");
    if (strcmp(outcome, "not-fired") != 0 || !any_fired(record, base->faults.count))
        return outcome;
    return has_finding(record, "skipped") ? "skipped" : "ok";
}

static int run_plans(const struct plans *plans, struct inquiry *inquiry, json_t *result,
                     struct error *err)
{
    CLEANUP(jobs_free) struct jobs jobs = {0};
    int64_t total = plans_count(plans), next = 0;
    CLEANUP(progress_clear) struct progress progress = progress_start("sweep", total);
    for (;;) {
        while (next < total && (int64_t)jobs.count < plans->sweep->jobs &&
               clock_now() < inquiry->deadline) {
            AUTO_STRINGS struct strings faults = {0};
            plans_get(plans, next++, &faults);
            if (jobs_start(&jobs, inquiry->base, &faults, err) < 0)
                return -1;
        }
        if (jobs.count == 0)
            return 0;
        AUTO_JSON json_t *record = jobs_finish_one(&jobs, err);
        if (!record || (inquiry_is_failure(record) && inquiry_take(inquiry, record, err) < 0))
            return -1;
        increment(result, "trials");
        increment(json_object_get(result, "outcomes"), counted_outcome(record, inquiry->base));
        AUTO_FREE char *detail =
            xformat("kinds of failure: %zu", json_object_size(inquiry->groups));
        progress_update(&progress, json_get_integer(result, "trials"), detail);
    }
}

static int add_groups(const struct sweep *sweep, const struct inquiry *inquiry, json_t *result,
                      struct error *err)
{
    const char *key;
    json_t *group;
    if (out_remove_sweep_records(sweep->out, err) < 0)
        return -1;
    json_object_foreach (inquiry->groups, key, group) {
        json_t *record = json_object_get(group, "record"), *faults = json_array(), *fault;
        size_t i;
        json_array_foreach (json_object_get(record, "faults"), i, fault)
            json_array_append(faults, json_object_get(fault, "spec"));
        const char *list = json_object_get(group, "excuse")    ? "unavoidable"
                           : json_get_bool(group, "confirmed") ? "findings"
                                                               : "unconfirmed";
        json_array_append_new(json_object_get(result, list),
                              json_pack("{sO sO sO so sO sO*}", "outcome",
                                        json_object_get(record, "outcome"), "summary",
                                        json_object_get(record, "summary"), "count",
                                        json_object_get(group, "count"), "faults", faults, "replay",
                                        json_object_get(record, "replay"), "reason",
                                        json_object_get(group, "excuse")));
        AUTO_FREE char *name =
            xformat(RECORD_NAME, list, json_array_size(json_object_get(result, list)));
        json_object_set_new(record, "name", json_string(name));
        if (sweep->out && !json_object_get(group, "excuse") &&
            json_record_save(record, sweep->out, err) < 0)
            return -1;
    }
    return 0;
}

static json_t *new_result(const struct plans *plans, const json_t *clean)
{
    json_t *calls = json_object();
    for (int point = 0; points[point].name; point++) {
        if (plans->calls[point])
            json_object_set_new(calls, points[point].name, json_integer(plans->calls[point]));
    }
    return json_pack("{si sO sO so sI si s{} s[] s[] s[]}", "schema", SWEEP_SCHEMA, "command",
                     json_object_get(clean, "command"), "checked",
                     json_object_get(clean, "checked"), "calls", calls, "planned",
                     (json_int_t)plans_count(plans), "trials", 0, "outcomes", "findings",
                     "unconfirmed", "unavoidable");
}

json_t *sweep_run(const struct sweep *sweep, struct error *err)
{
    interrupt_catch();
    int64_t started = clock_now();
    AUTO_REMOVE char *controls = directory_make_temporary(err);
    struct trial base = *sweep->trial;
    base.check = true;
    base.controls = controls;
    struct plans plans = {.sweep = sweep};
    AUTO_JSON json_t *clean = controls ? run_clean(&base, &plans, err) : NULL;
    if (!clean)
        return NULL;

    /* A subject that spins seems to make progress, and would otherwise hold the sweep up. */
    int64_t ample =
        (int64_t)(json_get_number(clean, "seconds") * 20 + 60) * SECOND + 3 * base.stall;
    if (base.timeout == trial_defaults().timeout && ample < base.timeout)
        base.timeout = ample;

    AUTO_JSON json_t *result = new_result(&plans, clean);
    AUTO_JSON json_t *groups = json_object();
    AUTO_JSON json_t *aliases = json_object();
    struct inquiry inquiry = {&base, sweep->budget ? started + sweep->budget : INT64_MAX, groups,
                              aliases};
    /* What it has found by then is worth having. */
    if (run_plans(&plans, &inquiry, result, err) < 0)
        json_object_set_new(result, "stopped", json_text(err->message));
    json_object_set_new(result, "seconds", json_real(to_seconds(clock_now() - started)));
    return add_groups(sweep, &inquiry, result, err) < 0 ? NULL : take_pointer(&result);
}
