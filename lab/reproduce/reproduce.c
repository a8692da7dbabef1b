#include "lab/reproduce/reproduce.h"

#include "base/files.h"
#include "base/redact.h"
#include "lab/expectation.h"
#include "lab/subjects/python.h"
#include "reports/record.h"

/* A script exits with this where the machine cannot show its failure. */
enum {
    STATUS_CANNOT_RUN_HERE = 77
};

struct attempt {
    const struct variant *variant;
    const struct reproduce_settings *settings;
    char *data_directory, *data; /* NULL if the programs take none */
};

static void set_skip(json_t *record, const char *reason)
{
    record_set_outcome(record, OUTCOME_UNSUPPORTED);
    record_set_verdict(record, VERDICT_SKIP, reason);
}

static json_t *run_program(const struct attempt *attempt, bool fixed, struct error *err)
{
    const struct variant *variant = attempt->variant;
    const struct role *role = fixed ? &variant->fixed : &variant->broken;
    AUTO_TRIAL struct trial trial = {0};
    AUTO_EXPECTATION struct expectation expectation = {.outcomes = role->outcomes};
    strings_extend(&expectation.outputs, &role->outputs);
    if (!fixed && !role->silent && variant->cause->shipped)
        expectation.cause = variant->cause->name;
    /* PyTorch takes 5 s to notice a dead pin thread, and on busy cores as long again to exit. */
    AUTO_STRINGS struct strings plan = {0};
    strings_add(&plan, "--stall=1m");
    strings_extend(&plan, &variant->plan);
    if (setup_trial(attempt->settings, &plan, &role->options, &trial, err) < 0)
        return NULL;
    if (setup_command(variant, fixed, attempt->data, attempt->settings, &trial, err) < 0)
        return NULL;
    trial.data = attempt->data_directory;
    trial.check |= fixed;
    return trial_run(&trial, &expectation, err);
}

/* Learnt from the run itself, which also works where the interpreter is inside an image. */
static void notice_missing_framework(const struct variant *variant, json_t *record)
{
    AUTO_FREE char *line = last_line_of(json_get_string(record, "output_tail"));
    AUTO_FREE char *advice = python_advice(variant->name);
    if (starts_with(line, "ModuleNotFoundError: ")) {
        AUTO_FREE char *reason = xformat("%s: %s", strchr(line, ' ') + 1, advice);
        set_skip(record, reason);
    } else if (json_get_integer(json_object_get(record, "exit"), "status") ==
               STATUS_CANNOT_RUN_HERE) {
        set_skip(record, line);
    }
}

/* What an expectation cannot say. */
static void hold_to_role(const struct role *role, bool fixed, json_t *record)
{
    const json_t *samples = json_object_get(record, "samples");
    double longest = json_get_number(json_object_get(record, "batch_latency_s"), "max");
    bool verified = strcmp(json_get_string(record, "checked"), "digests") == 0 &&
                    json_get_integer(samples, "delivered") > 0 &&
                    json_get_integer(samples, "unchecked") == 0;
    AUTO_FREE char *too_quick = xformat("no batch took %g s", role->waits_s);
    if (fixed && !verified)
        record_set_verdict(record, VERDICT_FAIL, "it finished, but its data was not verified");
    else if (longest < role->waits_s)
        record_set_verdict(record, VERDICT_FAIL, too_quick);
}

static int file_record(json_t *record, const struct cause *cause, const char *with,
                       const char *program, const char *out, struct error *err)
{
    AUTO_FREE char *name = with ? xformat("reproduce-%s-%s-%s", cause->name, with, program)
                                : xformat("reproduce-%s-%s", cause->name, program);
    json_object_set_new(record, "name", json_text(name));
    json_object_set_new(record, "labels",
                        json_pack("{so ss* ss}", "reproducer", json_text(cause->name), "with", with,
                                  "program", program));
    return out ? json_record_save(record, out, err) : 0;
}

/* The trial's own replay names a dataset that is removed when the reproducer ends. */
static void set_replay(const struct attempt *attempt, json_t *record)
{
    AUTO_STRINGS struct strings words = {0};
    STRINGS_ADD(&words, "loaderlab", "reproduce", attempt->variant->cause->name, "--with",
                attempt->variant->name);
    strings_extend(&words, &attempt->settings->replay);
    AUTO_FREE char *line = redact_shell_line(&words);
    json_object_set_new(record, "replay", json_text(line));
}

/* Of the broken program if `broken` is NULL; else of the fixed one, with that record as its twin.
 */
static json_t *record_program(const struct attempt *attempt, const json_t *broken,
                              struct error *err)
{
    const struct variant *variant = attempt->variant;
    bool fixed = broken != NULL;
    AUTO_JSON json_t *record = run_program(attempt, fixed, err);
    if (!record && err->kind != ERROR_UNSUPPORTED)
        return NULL;
    if (fixed && variant->fixed.avoids && record_outcome(record) == OUTCOME_NOT_FIRED)
        expectation_apply_twin(broken, record);
    if (!record)
        set_skip(record = json_record_new(), err->message);
    else if (record_verdict(record) <= VERDICT_AVOIDED)
        hold_to_role(fixed ? &variant->fixed : &variant->broken, fixed, record);
    else if (variant->script)
        notice_missing_framework(variant, record);
    set_replay(attempt, record);
    if (file_record(record, variant->cause, variant->name, fixed ? "fixed" : "broken",
                    attempt->settings->out, err) < 0)
        return NULL;
    return take_pointer(&record);
}

static json_t *result_new(const struct cause *cause, const struct strings *plan)
{
    return json_pack("{so so}", "cause", json_text(cause->name), "plan", json_texts(plan));
}

static void judge_pair(json_t *result, const json_t *broken, const json_t *fixed)
{
    enum verdict of_broken = record_verdict(broken), of_fixed = record_verdict(fixed);
    if (of_broken == VERDICT_FAIL)
        record_set_verdict(result, VERDICT_FAIL, "the broken program did not fail as it must");
    else if (of_fixed == VERDICT_FAIL)
        record_set_verdict(result, VERDICT_FAIL, "the fixed program did not pass");
    else if (of_broken == VERDICT_SKIP || of_fixed == VERDICT_SKIP)
        record_set_verdict(result, VERDICT_SKIP,
                           json_get_string(of_broken == VERDICT_SKIP ? broken : fixed, "summary"));
    else if (of_broken != VERDICT_PASS || of_fixed > VERDICT_AVOIDED)
        record_set_verdict(result, VERDICT_INCONCLUSIVE,
                           "a control failed, or the plan was not carried out");
    else
        record_set_verdict(result, VERDICT_PASS, "reproduced, and the fix holds");
}

json_t *reproduce_variant(const struct variant *variant, const struct reproduce_settings *settings,
                          struct error *err)
{
    AUTO_REMOVE char *directory = NULL;
    AUTO_FREE char *data = NULL;
    if (variant->data_format >= 0 && (!(directory = directory_make_temporary(err)) ||
                                      !(data = setup_dataset(variant, directory, err))))
        return NULL;
    const struct attempt attempt = {variant, settings, directory, data};
    AUTO_JSON json_t *broken = record_program(&attempt, NULL, err);
    if (!broken)
        return NULL;
    AUTO_JSON json_t *fixed = NULL;
    if (record_verdict(broken) != VERDICT_SKIP && !(fixed = record_program(&attempt, broken, err)))
        return NULL;

    json_t *result = result_new(variant->cause, &variant->plan);
    json_object_set_new(result, "with", json_text(variant->name));
    judge_pair(result, broken, fixed ? fixed : broken);
    json_object_set(result, "broken", broken);
    if (fixed)
        json_object_set(result, "fixed", fixed);
    return result;
}

/* Why an honest end shows nothing about the cause; NULL if it does. */
static char *doubt_about(const struct cause *cause, const struct trial *trial, const json_t *record)
{
    enum outcome outcome = record_outcome(record);
    const char *diagnosed = json_get_string(json_object_get(record, "diagnosis"), "cause");
    /* With no control, only triage tells the cause's error from a mistyped command. */
    if (outcome == OUTCOME_ERROR && !trial->check && cause->shipped &&
        strcmp(diagnosed, cause->name) != 0)
        return xformat("the command failed, but not of %s", cause->name);
    if (outcome != OUTCOME_OK)
        return NULL;
    bool damaged = trial->damage.count > 0;
    if ((damaged || trial->unique) &&
        json_get_integer(json_object_get(record, "samples"), "delivered") == 0)
        return xstrdup("its samples were not checked: give --watch torch, or write a ledger");
    if (damaged && strcmp(json_get_string(record, "checked"), "digests") != 0)
        return xstrdup("its pixels could not be compared: seed its augmentation, or turn it off");
    return NULL;
}

static void judge_command(json_t *result, const json_t *record)
{
    enum verdict verdict = record_verdict(record);
    enum outcome outcome = record_outcome(record);
    const char *summary = json_get_string(record, "summary");
    if (verdict == VERDICT_FAIL)
        summary = "the command did not end honestly";
    else if (verdict == VERDICT_PASS)
        summary = outcome >= OUTCOME_SKIPPED ? "the command withstood the plan"
                                             : "the command failed under the plan, and said so";
    record_set_verdict(result, verdict == VERDICT_BLOCKED ? VERDICT_INCONCLUSIVE : verdict,
                       summary);
}

json_t *reproduce_on_command(const struct cause *cause, const struct strings *command,
                             const struct reproduce_settings *settings, struct error *err)
{
    if (cause->plan.count == 0) {
        error_set(err, ERROR_INPUT,
                  "no limit or fault provokes %s from outside a program: see %s/README.md",
                  cause->name, cause->directory);
        return NULL;
    }
    AUTO_TRIAL struct trial trial = {0};
    if (setup_trial(settings, &cause->plan, NULL, &trial, err) < 0)
        return NULL;
    strings_extend(&trial.command, command);
    const struct expectation honest_end = {
        .outcomes = OUTCOME_BIT(OUTCOME_OK) | OUTCOME_BIT(OUTCOME_SKIPPED) |
                    OUTCOME_BIT(OUTCOME_ERROR) | OUTCOME_BIT(OUTCOME_KILLED)};
    AUTO_JSON json_t *record = trial_run(&trial, &honest_end, err);
    if (!record)
        return NULL;
    AUTO_FREE char *doubt =
        record_verdict(record) == VERDICT_PASS ? doubt_about(cause, &trial, record) : NULL;
    if (doubt)
        record_overrule(record, VERDICT_INCONCLUSIVE, doubt);
    if (file_record(record, cause, NULL, "command", settings->out, err) < 0)
        return NULL;
    json_t *result = result_new(cause, &cause->plan);
    if (doubt)
        record_set_verdict(result, VERDICT_INCONCLUSIVE, doubt);
    else
        judge_command(result, record);
    json_object_set(result, "command", record);
    return result;
}
