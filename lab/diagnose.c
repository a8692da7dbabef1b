#include "lab/diagnose.h"

#include "lab/judge/findings.h"
#include "reports/record.h"
#include "aid/triage/triage.h"

int diagnose_validate(const char *cause, struct error *err)
{
    AUTO_TRIAGE_RULES struct triage_rules *rules = triage_rules_load(NULL, err);
    if (!rules || triage_check_cause(rules, cause, err) < 0)
        return error_prefix(err, "--expect-cause");
    return 0;
}

/* A process cannot print these two ends. A shell or the kernel's log would tell of them. */
static void add_silent_deaths(struct text *report, const json_t *findings)
{
    size_t i;
    const json_t *finding;
    json_array_foreach (findings, i, finding) {
        const char *text = json_get_string(finding, "text");
        if (strcmp(json_get_string(finding, "outcome"), outcome_names[OUTCOME_CRASH]) == 0 ||
            starts_with(text, "the memory limit killed"))
            text_addf(report, "\nloaderlab: %s", text);
    }
}

void diagnose_trial(const struct expectation *expectation, const struct text *output,
                    json_t *record)
{
    enum outcome outcome = record_outcome(record);
    if (outcome == OUTCOME_UNSUPPORTED || (outcome > OUTCOME_ERROR && !expectation->cause))
        return;
    json_t *findings = json_object_get(record, "findings");
    AUTO_TEXT struct text report = {0};
    text_add_bytes(&report, text_get(output), output->length);
    add_silent_deaths(&report, findings);

    struct error err;
    AUTO_TRIAGE_RULES struct triage_rules *rules = triage_rules_load(NULL, &err);
    if (!rules) {
        findings_add(findings, REMARK, "its output was not triaged: %s", err.message);
        return;
    }
    /* There is none for output that is empty or binary. */
    json_t *diagnosis = triage_bytes(rules, text_get(&report), report.length, &err);
    if (diagnosis)
        json_object_set_new(record, "diagnosis", diagnosis);
}
