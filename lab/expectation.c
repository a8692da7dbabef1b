#include "lab/expectation.h"

#include "lab/diagnose.h"
#include "lab/pattern.h"
#include "reports/record.h"

static bool output_matches(const char *source, const struct text *output)
{
    struct error err;
    AUTO_PATTERN struct pattern *pattern = pattern_compile(source, "--expect-output", &err);
    return pattern && pattern_matches(pattern, text_get(output), output->length);
}

int expectation_validate(const struct expectation *expectation, struct error *err)
{
    for (size_t i = 0; i < expectation->outputs.count; i++) {
        AUTO_PATTERN struct pattern *pattern =
            pattern_compile(expectation->outputs.items[i], "--expect-output", err);
        if (!pattern)
            return -1;
    }
    return expectation->cause ? diagnose_validate(expectation->cause, err) : 0;
}

void expectation_free(struct expectation *expectation)
{
    strings_free(&expectation->outputs);
    strings_free(&expectation->twin);
}

/* How the output differs from what is expected of it; NULL if it does not. */
static char *output_mismatch(const struct expectation *expectation, const struct text *output,
                             const json_t *record)
{
    for (size_t i = 0; i < expectation->outputs.count; i++) {
        if (!output_matches(expectation->outputs.items[i], output))
            return xformat("its output does not match %s", expectation->outputs.items[i]);
    }
    const json_t *diagnosis = json_object_get(record, "diagnosis");
    const char *cause = diagnosis ? json_get_string(diagnosis, "cause") : "unknown";
    if (expectation->cause && strcmp(cause, expectation->cause) != 0)
        return xformat("the cause in its output is %s, not %s", cause, expectation->cause);
    return NULL;
}

void expectation_apply(const struct expectation *expectation, const struct text *output,
                       json_t *record)
{
    unsigned expected = expectation->outcomes ? expectation->outcomes : OUTCOME_BIT(OUTCOME_OK);
    json_t *names = json_array();
    for (int outcome = OUTCOME_OK; outcome >= 0; outcome--) {
        if (expected & OUTCOME_BIT(outcome))
            json_array_append_new(names, json_string(outcome_names[outcome]));
    }
    json_object_set_new(record, "expected", names);

    enum outcome outcome = record_outcome(record);
    bool died = outcome == OUTCOME_CRASH || outcome == OUTCOME_KILLED || outcome == OUTCOME_ERROR;
    bool none_fired =
        json_array_size(json_object_get(record, "faults")) && !json_record_count_fired(record);
    AUTO_FREE char *mismatch = output_mismatch(expectation, output, record);
    if (outcome == OUTCOME_UNSUPPORTED)
        record_overrule(record, VERDICT_SKIP, NULL);
    else if (outcome == OUTCOME_INCONCLUSIVE ||
             (outcome == OUTCOME_NOT_FIRED &&
              (expectation->twin.count || !(expected & OUTCOME_BIT(outcome)))))
        record_overrule(record, VERDICT_INCONCLUSIVE, NULL);
    else if (none_fired &&
             (died || (outcome != OUTCOME_NOT_FIRED && expected & OUTCOME_BIT(outcome))))
        record_overrule(record, VERDICT_BLOCKED, "no fault had fired by then");
    else if (!(expected & OUTCOME_BIT(outcome)))
        record_overrule(record, VERDICT_FAIL, NULL);
    else
        record_overrule(record, mismatch ? VERDICT_FAIL : VERDICT_PASS, mismatch);
}

bool expectation_wants_twin(const struct expectation *expectation, const json_t *record)
{
    const char *checked = json_get_string(record, "checked");
    return expectation->twin.count && record_outcome(record) == OUTCOME_NOT_FIRED &&
           record_verdict(record) == VERDICT_INCONCLUSIVE &&
           json_record_count_fired(record) < json_array_size(json_object_get(record, "faults")) &&
           (strcmp(checked, "digests") == 0 || strcmp(checked, "ids") == 0);
}

void expectation_apply_twin(const json_t *twin_record, json_t *record)
{
    if (json_record_count_fired(twin_record) == json_array_size(json_object_get(record, "faults")))
        record_overrule(record, VERDICT_AVOIDED,
                        "its data is right, and the fault fires in the twin");
    else
        record_overrule(record, VERDICT_INCONCLUSIVE, "nor does it fire in the twin");
}
