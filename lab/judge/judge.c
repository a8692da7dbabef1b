#include "lab/judge/judge.h"

#include "base/clock.h"
#include "base/redact.h"
#include "lab/judge/control_choice.h"
#include "lab/judge/describe.h"
#include "lab/judge/diagnose.h"
#include "lab/judge/doubt.h"
#include "lab/judge/epoch_size.h"
#include "lab/judge/findings.h"
#include "lab/judge/inspect/inspect.h"
#include "lab/judge/undetectable.h"
#include "lab/judge/verdict.h"
#include "lab/judge/views.h"

#include <inttypes.h>

enum {
    SHOWN_OUTPUT_BYTES = 300
};

/* The first of the findings with the gravest outcome, or NULL. */
static const struct record_finding *gravest(const struct record *record)
{
    const struct record_finding *found = NULL;
    for (size_t i = 0; i < record->findings.count; i++) {
        const struct record_finding *finding = &record->findings.items[i];
        if (finding->outcome != NO_OUTCOME && (!found || finding->outcome < found->outcome))
            found = finding;
    }
    return found;
}

/* What a control leaves behind does not spoil its samples, and nor does what becomes of the second
 * beyond the trial's --stop-after. */
char *judge_control(const struct spec *spec, const struct history *history)
{
    const struct stop_after *stop = &spec->stop_after;
    bool is_past_stop = (stop->batches && history->batches >= stop->batches) ||
                        (stop->time && history->last_line_at >= to_seconds(stop->time));
    if (is_past_stop && !history->disk_was_full && history->ending != END_ABANDONED)
        return NULL;
    AUTO_RECORD struct record *record = record_new();
    findings_of_processes(history, record);
    const struct record_finding *failure = gravest(record);
    return failure ? xstrdup(failure->text) : NULL;
}

static void sum_up(const struct evidence *evidence, const struct sample_check *check,
                   struct record *record)
{
    const char *ending = evidence->trial.launch.history.ending == END_STOP_AFTER
                             ? "reached --stop-after"
                             : "finished";
    const struct uniqueness *found = &check->uniqueness;
    if (check->restart.doubt)
        record_set_text(&record->summary, "%s", check->restart.course);
    else if (uniqueness_has_doubt(found) || check->digests_vary)
        record_set_text(&record->summary, "it %s", ending);
    else if (check->checked == CHECKED_NOTHING)
        record_set_text(&record->summary, "it %s; its data went unchecked", ending);
    else if (check->checked == CHECKED_UNIQUE)
        record_set_text(&record->summary, "it %s, and none of its %" PRId64 " samples came twice%s",
                        ending, check->census->delivered, found->has_passes ? " in one pass" : "");
    else
        record_set_text(&record->summary,
                        "it %s, and %" PRId64 " samples match the control's by their %s", ending,
                        check->total.matched,
                        check->checked == CHECKED_FIELDS ? "IDs and some fields"
                                                         : checked_names[check->checked]);
    if (check->restart.course && !check->restart.doubt)
        record_set_text(&record->summary, "%s; %s", check->restart.course, record->summary);
}

static int weigh_trial(const struct evidence *evidence, struct sample_check *check,
                       struct record *record, struct error *err)
{
    const struct execution *trial = &evidence->trial, *controls = evidence->controls;
    int judgement = control_choice_check(evidence, check, record, err);
    if (judgement != JUDGED)
        return judgement;
    if (check->wants_second_control)
        return WANTS_SECOND_CONTROL;
    if (check->wants_reseeded_control)
        return WANTS_RESEEDED_CONTROL;
    describe_history(&trial->launch.history, record);
    describe_samples(check, &trial->launch.history, record);
    findings_of_harness(trial, record);
    for (int kind = 0; kind < CONTROL_KINDS; kind++)
        findings_of_broken_hooks(&controls[kind], record);
    findings_of_processes(&trial->launch.history, record);
    findings_of_leaks(evidence, record);
    findings_of_samples(evidence->spec, check, record);
    undetectable_weigh(&trial->launch, evidence->spec, record);
    if (!findings_of_plan(evidence, record))
        return WANTS_SECOND_CONTROL;
    findings_of_variations(evidence, record);
    sum_up(evidence, check, record);
    /* Its mistakes are its control's too, whose epochs are in one piece. */
    struct evidence inspected = *evidence;
    if (trial->launch.history.restart_count && controls->ran)
        inspected.trial = *controls;
    return inspect_trial(&inspected,
                         !gravest(record) || outcome_is_finished(gravest(record)->outcome), record)
               ? JUDGED
               : WANTS_FRESH_WORKERS;
}

/* The script is sound as its user runs it, so this is advice, and no failure. */
static bool weigh_variation(const struct evidence *evidence, const char *reason,
                            struct record *record)
{
    const struct execution *unvaried = &evidence->unvaried;
    AUTO_FREE char *failure =
        unvaried->ran ? judge_control(evidence->spec, &unvaried->launch.history) : NULL;
    if (!unvaried->ran || failure)
        return false;
    AUTO_FREE char *variations = strings_to_shell(&evidence->spec->variations);
    record_add_finding(record, OUTCOME_UNSUPPORTED,
                       "%s: the script cannot take this, even with no fault: %s", variations,
                       reason);
    record->skip_kind = SKIP_ADVICE;
    return true;
}

/* The execution that the record shows: a control that failed, or else the trial. */
static const struct execution *weigh_controls(const struct evidence *evidence,
                                              struct record *record)
{
    for (size_t i = 0; i < ARRAY_LENGTH(evidence->controls); i++) {
        if (!evidence->controls[i].ran)
            continue;
        AUTO_FREE char *failure =
            judge_control(evidence->spec, &evidence->controls[i].launch.history);
        if (failure) {
            AUTO_FREE char *tail = redact_tail(&evidence->controls[i].output, SHOWN_OUTPUT_BYTES);
            AUTO_FREE char *last = last_line_of(tail);
            AUTO_FREE char *reason =
                xformat("%s%s%s", failure, *last ? "; its output ends: " : "", last);
            findings_of_harness(&evidence->controls[i], record);
            if (gravest(record) || !weigh_variation(evidence, reason, record))
                record_add_finding(record, OUTCOME_INCONCLUSIVE,
                                   "the control, which has no fault and no limit, failed: %s",
                                   reason);
            describe_hang(&evidence->controls[i].launch.history, record);
            return &evidence->controls[i];
        }
    }
    return &evidence->trial;
}

static void weigh_statement(const struct statement *statement, struct record *record)
{
    if (statement->kind == STATEMENT_INAPPLICABLE || statement->kind == STATEMENT_ADVICE)
        record->skip_kind = statement->kind == STATEMENT_ADVICE ? SKIP_ADVICE : SKIP_INAPPLICABLE;
    if (statement->kind >= STATEMENT_UNSUPPORTED && statement->kind <= STATEMENT_ADVICE)
        record_add_finding(record, OUTCOME_UNSUPPORTED, "%s", statement->text);
    if (statement->kind == STATEMENT_FUTILE)
        record_add_finding(record, OUTCOME_INCONCLUSIVE,
                           "%s: is --data what it reads, and not a cache or another copy?",
                           statement->text);
    if (statement->kind == STATEMENT_BROKEN)
        record_add_finding(record, OUTCOME_INCONCLUSIVE, "the scenario is broken: %s",
                           statement->text);
    if (statement->kind == STATEMENT_DOUBT)
        record_add_finding(record, OUTCOME_INCONCLUSIVE, "%s", statement->text);
    if (statement->details)
        record_set_text(&record->output_tail, "%s", statement->details);
}

static void set_outcome(struct record *record)
{
    const struct record_finding *finding = gravest(record);
    record->outcome = finding ? finding->outcome : OUTCOME_OK;
    if (finding)
        record_set_text(&record->summary, "%s", finding->text);
}

/* Without a sandbox a control has only the machine's /dev/shm. Where that is too small for it,
 * there can be no trial here. */
static void weigh_room_of_control(const struct execution *control, struct record *record)
{
    if (control->launch.backend != BACKEND_NONE ||
        strcmp(record_cause(record), "shm-exhausted") != 0)
        return;
    record_add_finding(record, OUTCOME_UNSUPPORTED,
                       "its control needs a larger /dev/shm, which --backend none cannot give it");
    set_outcome(record);
}

int judge(const struct evidence *evidence, struct record **result, struct error *err)
{
    AUTO_RECORD struct record *record = record_new();
    const struct execution *shown = weigh_controls(evidence, record);
    bool has_trial = shown == &evidence->trial && shown->ran;
    if (shown != &evidence->trial && evidence->spec->variations.count && !evidence->unvaried.ran)
        return WANTS_UNVARIED;
    if (evidence->spec) {
        describe_spec(evidence, record);
        describe_execution(shown, record);
    }
    AUTO_SAMPLE_CHECK struct sample_check check = {0};
    if (has_trial && evidence->spec->audit) {
        inspect_audit(evidence, record);
        has_trial = false; /* its samples never reach the ledger */
    }
    int judgement = has_trial ? weigh_trial(evidence, &check, record, err) : JUDGED;
    if (judgement != JUDGED)
        return judgement;
    if (shown->ran) {
        findings_of_missing_framework(evidence->spec, shown, record);
        findings_of_requests(&shown->launch.history, record);
    }
    if (has_trial)
        findings_of_optional_faults(evidence->spec, record);
    weigh_statement(&evidence->statement, record);
    set_outcome(record);
    if (shown->ran)
        diagnose_trial(evidence->spec, shown, record);
    if (shown != &evidence->trial)
        weigh_room_of_control(shown, record);
    if (has_trial && evidence->spec->trace_cuda)
        findings_of_trace(evidence, record);
    if (has_trial)
        doubt_weigh(evidence, &check, record);
    if (verdict_wants_twin(evidence, record))
        return WANTS_TWIN;
    verdict_decide(evidence, record);
    if (has_trial)
        epoch_size_find(evidence, outcome_is_finished(record->outcome), &record->samples);
    if (has_trial)
        views_add(evidence, &check, record);
    record_free(*result);
    *result = record_copy(record); /* which is printable, and has no secrets */
    return JUDGED;
}

struct record *judge_statement(struct statement statement)
{
    struct record *record = NULL;
    struct error has_no_ledger;
    judge(&(struct evidence){.statement = statement}, &record, &has_no_ledger);
    return record;
}
