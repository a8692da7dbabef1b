#include "lab/judge/verdict.h"

#include "base/clock.h"
#include "lab/judge/findings.h"
#include "lab/spec/pattern.h"

struct ruling {
    enum verdict verdict;
    char *reason; /* may be NULL */
};

static struct ruling rule(enum verdict verdict, const char *reason)
{
    return (struct ruling){verdict, reason ? xstrdup(reason) : NULL};
}

/* A twin can vouch for a fault that never fired, but not for damage or a fault that came in vain.
 */
static bool may_have_avoided(const struct spec *spec, const struct record *record)
{
    size_t unfired = record->faults.count - record_count_fired(record);
    return spec->expect.twin.count && record->outcome == OUTCOME_NOT_FIRED &&
           record_count_findings(record, OUTCOME_NOT_FIRED) == unfired &&
           record->checked >= CHECKED_IDS;
}

bool verdict_wants_twin(const struct evidence *evidence, const struct record *record)
{
    return evidence->spec && !evidence->twin.ran && may_have_avoided(evidence->spec, record);
}

static struct ruling by_twin(const struct history *twin)
{
    bool all_fired = twin->fault_count > 0;
    for (size_t i = 0; i < twin->fault_count; i++)
        all_fired &= twin->faults[i].count > 0;
    return all_fired ? rule(VERDICT_AVOIDED, "its data is right, and the fault fires in the twin")
                     : rule(VERDICT_INCONCLUSIVE, "nor does it fire in the twin");
}

static struct ruling by_outcome(const struct evidence *evidence, const struct record *record)
{
    enum outcome outcome = record->outcome;
    bool expected = record->expected & OUTCOME_BIT(outcome);
    bool died = outcome == OUTCOME_CRASH || outcome == OUTCOME_KILLED || outcome == OUTCOME_ERROR;
    if (outcome == OUTCOME_UNSUPPORTED)
        return rule(VERDICT_SKIP, NULL);
    if (outcome == OUTCOME_INCONCLUSIVE)
        return rule(VERDICT_INCONCLUSIVE, NULL);
    if (may_have_avoided(evidence->spec, record))
        return by_twin(&evidence->twin.launch.history);
    if (outcome == OUTCOME_NOT_FIRED)
        return rule(expected && !evidence->spec->expect.twin.count ? VERDICT_PASS
                                                                   : VERDICT_INCONCLUSIVE,
                    NULL);
    const struct damage_list *damage = &evidence->trial.launch.damage;
    if (record->faults.count && !record_count_fired(record) && (died || expected))
        return rule(VERDICT_BLOCKED, "no fault had fired by then");
    if (!record->faults.count && damage->count && !damage_was_met(damage) && (died || expected))
        return rule(VERDICT_BLOCKED, "it had not touched a damaged file by then");
    return rule(expected ? VERDICT_PASS : VERDICT_FAIL, NULL);
}

static bool output_matches(const char *source, const struct text *output)
{
    struct error err;
    AUTO_PATTERN struct pattern *pattern = pattern_compile(source, "--expect-output", &err);
    return pattern && pattern_matches(pattern, text_get(output), output->length);
}

/* What else was expected and did not come, though the outcome is right; or NULL. */
static char *find_mismatch(const struct evidence *evidence, const struct record *record)
{
    const struct expectation *expect = &evidence->spec->expect;
    for (size_t i = 0; i < expect->outputs.count; i++) {
        if (!output_matches(expect->outputs.items[i], &evidence->trial.output))
            return xformat("its output does not match %s", expect->outputs.items[i]);
    }
    if (expect->cause && strcmp(record_cause(record), expect->cause) != 0)
        return xformat("the cause in its output is %s, not %s", record_cause(record),
                       expect->cause);
    if (expect->ledger && outcome_is_finished(record->outcome) && record->exit.present &&
        record->batches + record->samples.delivered == 0)
        return xstrdup("it was to write a ledger, but finished without one");
    if (expect->digests && (record->checked != CHECKED_DIGESTS || record->samples.unchecked))
        return xstrdup("not all of its data was verified");
    if (expect->order && record->resume.keeps_order == ANSWER_NO)
        return xstrdup("it was to keep the control's order");
    if (expect->wait && !(record->batch_latency_s.max >= to_seconds(expect->wait)))
        return xformat("no batch took %g s", to_seconds(expect->wait));
    if (evidence->statement.kind == STATEMENT_OBJECTION)
        return xstrdup(evidence->statement.text);
    return NULL;
}

static struct ruling by_trace(const struct cuda_trace *trace, struct ruling so_far)
{
    if (trace->forks.count == 0 && (trace->loaded || so_far.verdict == VERDICT_FAIL))
        return so_far;
    free(so_far.reason);
    if (!trace->loaded)
        return rule(VERDICT_INCONCLUSIVE,
                    "--trace-cuda saw nothing, as with a statically linked program");
    return rule(VERDICT_FAIL, "it forked after initialising CUDA, which such a child cannot use: "
                              "start the workers first, or spawn them");
}

void verdict_decide(const struct evidence *evidence, struct record *record)
{
    struct ruling ruling = by_outcome(evidence, record);
    if (verdict_passes(ruling.verdict)) {
        AUTO_FREE char *mismatch = find_mismatch(evidence, record);
        if (mismatch || record->doubt) {
            free(ruling.reason);
            ruling =
                mismatch ? rule(VERDICT_FAIL, mismatch) : rule(VERDICT_INCONCLUSIVE, record->doubt);
        }
    }
    if (evidence->trial.ran && evidence->spec->trace_cuda && ruling.verdict != VERDICT_SKIP)
        ruling = by_trace(&evidence->trace, ruling);
    record->verdict = ruling.verdict;
    if (ruling.reason)
        record_set_text(&record->summary, "%s; %s", record->summary, ruling.reason);
    free(ruling.reason);
}
