#include "lab/judge/judge.h"

#include "faults/history.h"
#include "lab/judge/findings.h"
#include "reports/record.h"

#include <inttypes.h>

static const json_t *exit_of_command(const json_t *history)
{
    size_t i;
    const json_t *exit;
    json_array_foreach (json_object_get(history, "exit"), i, exit) {
        if (json_get_bool(exit, "command"))
            return exit;
    }
    return NULL;
}

static bool ended_by(const json_t *history, const char *reason)
{
    return strcmp(json_get_string(history_first(history, "end"), "reason"), reason) == 0;
}

bool judge_claims_success(const json_t *history)
{
    size_t i;
    const json_t *exit;
    json_array_foreach (json_object_get(history, "exit"), i, exit) {
        if (json_get_bool(exit, "signalled"))
            return false;
    }
    const json_t *status = json_object_get(exit_of_command(history), "status");
    return ended_by(history, END_EXIT) && status && json_integer_value(status) == 0;
}

/* The first of the findings with the gravest outcome that is not in `ignored`, or NULL. */
static const json_t *gravest(const json_t *findings, unsigned ignored)
{
    const json_t *found = NULL, *finding;
    size_t i;
    json_array_foreach (findings, i, finding) {
        bool is_remark = json_is_null(json_object_get(finding, "outcome"));
        enum outcome outcome = record_outcome(finding);
        if (!is_remark && !(ignored & OUTCOME_BIT(outcome)) &&
            (!found || outcome < record_outcome(found)))
            found = finding;
    }
    return found;
}

/* What a control leaves behind does not spoil its samples; the trial will show the same. */
char *judge_control(const json_t *history)
{
    AUTO_JSON json_t *findings = json_array();
    findings_of_processes(history, findings);
    const json_t *failure = gravest(findings, OUTCOME_BIT(OUTCOME_LEAK));
    return failure ? xstrdup(json_get_string(failure, "text")) : NULL;
}

static void set_faults(const json_t *end, json_t *record)
{
    size_t i;
    json_t *fault;
    double first_at = -1;
    json_array_foreach (json_object_get(record, "faults"), i, fault) {
        json_object_update(fault, json_array_get(json_object_get(end, "faults"), i));
        double at = json_get_number(fault, "first_at_s");
        if (!json_get_bool(fault, "fired"))
            findings_add(json_object_get(record, "findings"), OUTCOME_NOT_FIRED,
                         "the fault %s never fired (matching calls: %" PRId64 ")",
                         json_get_string(fault, "spec"), json_get_integer(fault, "calls"));
        else if (first_at < 0 || at < first_at)
            first_at = at;
    }
    bool resumed = json_is_number(json_object_get(end, "resumed_at"));
    double recovery = json_get_number(end, resumed ? "resumed_at" : "ended_at") - first_at;
    if (first_at >= 0)
        json_object_set_new(record, "recovery_s", json_real(recovery > 0 ? recovery : 0));
}

static void set_samples(const struct audit *audit, const json_t *end, json_t *record)
{
    const struct account *census = &audit->census;
    const struct tally *total = &audit->total;
    json_object_set_new(record, "samples",
                        json_pack("{sI sI sI sI sI sI sI}", "delivered",
                                  (json_int_t)census->delivered, "lost",
                                  (json_int_t)total->found[SAMPLE_LOST].count, "duplicated",
                                  (json_int_t)total->found[SAMPLE_DUPLICATED].count, "wrong",
                                  (json_int_t)total->found[SAMPLE_WRONG].count, "skipped",
                                  (json_int_t)census->skipped, "padded", (json_int_t)census->padded,
                                  "unchecked", (json_int_t)total->unchecked));
    json_object_set_new(record, "checked", json_string(audit->checked));
    /* Lines that came all at once say only that the samples took no longer than the run. */
    double last = json_get_number(end, "last_line_at");
    double span = last - json_get_number(end, "first_line_at");
    if (census->lines && last > 0)
        json_object_set_new(record, "samples_per_s",
                            json_real((double)census->delivered / (span > 1e-3 ? span : last)));
}

static json_t *timeline(const json_t *history, const json_t *end)
{
    json_t *faults = json_array(), *fault;
    size_t i;
    json_array_foreach (json_object_get(history, "fault"), i, fault) {
        if (i < 512)
            json_array_append_new(faults, json_pack("[OO]", json_object_get(fault, "t"),
                                                    json_object_get(fault, "index")));
    }
    json_t *result = json_pack("{so}", "faults", faults);
    json_copy_member(result, "batches", end, "batch_times");
    json_copy_member(result, "shm", end, "shm_usage");
    return result;
}

static json_t *without_framing(json_t *event)
{
    json_t *plain = json_copy(event);
    json_object_del(plain, "event");
    json_object_del(plain, "t");
    return plain;
}

static void set_observations(const json_t *history, const json_t *end, json_t *record)
{
    json_copy_member(record, "seconds", end, "ended_at");
    json_copy_member(record, "batches", end, "batches");
    json_copy_member(record, "batch_latency_s", end, "batch_latency");
    json_copy_member(record, "shm_peak_bytes", end, "shm_peak");
    json_copy_member(record, "usage", end, "usage");
    if (json_get_integer(end, "batches"))
        json_copy_member(record, "first_batch_s", end, "first_batch_at");
    json_object_set_new(record, "timeline", timeline(history, end));
    if (exit_of_command(history)) {
        json_t *exit = json_object();
        json_copy_member(exit, "status", exit_of_command(history), "status");
        json_copy_member(exit, "signal", exit_of_command(history), "signal");
        json_object_set_new(record, "exit", exit);
    }
    if (history_first(history, "oom"))
        json_object_set_new(record, "oom_killed", json_true());
    if (history_first(history, "leak"))
        json_object_set_new(record, "leaks", without_framing(history_first(history, "leak")));
    size_t i;
    json_t *thread;
    json_array_foreach (json_object_get(history, "thread"), i, thread) {
        if (i == 0)
            json_object_set_new(record, "threads", json_array());
        json_array_append_new(json_object_get(record, "threads"), without_framing(thread));
    }
}

static char *describe_success(const json_t *history, const struct audit *audit)
{
    const char *ending = ended_by(history, END_STOP_AFTER) ? "reached --stop-after" : "finished";
    if (strcmp(audit->checked, "nothing") == 0)
        return xformat("it %s; its data went unchecked", ending);
    if (strcmp(audit->checked, "unique") == 0)
        return xformat("it %s, and none of its %" PRId64 " samples came twice", ending,
                       audit->census.delivered);
    return xformat("it %s, and %" PRId64 " samples match the control's by their %s", ending,
                   audit->total.matched, audit->checked);
}

static void conclude(json_t *record, const char *otherwise)
{
    const json_t *finding = gravest(json_object_get(record, "findings"), 0);
    record_set_outcome(record, finding ? record_outcome(finding) : OUTCOME_OK);
    json_object_set_new(record, "summary",
                        json_string(finding ? json_get_string(finding, "text") : otherwise));
}

/* A few damaged files in a large dataset are likely to lie in the part that was never read. */
void judge_damage(const json_t *history, const struct audit *audit, json_t *record)
{
    if (ended_by(history, END_STOP_AFTER) && !audit->census.epochs && !audit->census.skipped)
        findings_add(json_object_get(record, "findings"), OUTCOME_NOT_FIRED,
                     "--stop-after came before the end of an epoch, so it may not have read a "
                     "damaged file: give it less data, or more batches");
}

void judge_trial(const json_t *history, const struct audit *audit, json_t *record)
{
    const json_t *end = history_first(history, "end");
    findings_of_processes(history, json_object_get(record, "findings"));
    findings_of_samples(audit, json_object_get(record, "findings"));
    set_faults(end, record);
    set_samples(audit, end, record);
    set_observations(history, end, record);
    AUTO_FREE char *success = describe_success(history, audit);
    conclude(record, success);
}

void judge_without_history(json_t *record, enum outcome outcome, const char *reason)
{
    findings_add(json_object_get(record, "findings"), (int)outcome, "%s", reason);
    conclude(record, "");
}
