#include "lab/judge/findings.h"

#include <inttypes.h>

_Static_assert(LEDGER_STREAMS_MAX == 4096, "a finding gives this number");

static const char *plural(int64_t count, const char *one, const char *more)
{
    return count == 1 ? one : more;
}

static void remark_on_coverage(const struct spec *spec, const struct sample_check *check,
                               struct record *record)
{
    if (check->unrepeatable)
        record_add_finding(record, NO_OUTCOME, "%s", check->unrepeatable);
    if (spec->watch == WATCH_TORCH && check->census->is_blank)
        record_add_finding(record, NO_OUTCOME,
                           "--watch saw no DataLoader: none had begun, or Python ran with -I, -E, "
                           "-S or a PYTHONPATH of its own");
    else if (spec->stop_after.batches && check->census->is_blank)
        record_add_finding(record, NO_OUTCOME,
                           "--stop-after counts the batches of a ledger, and it wrote none: give a "
                           "time such as 60s");
    if (check->census->lines == 0)
        record_add_finding(record, NO_OUTCOME,
                           "it wrote no ledger, so its data went unchecked; in Python, wrap the "
                           "loader in loaderlab.watch()");
    else if (!spec->check && !spec->unique && !spec_inspections(spec))
        record_add_finding(record, NO_OUTCOME,
                           "without --check or --unique, its data went unchecked");
    else if (check->total.unchecked && spec->check && !check->restart.course)
        record_add_finding(
            record, NO_OUTCOME, "%" PRId64 " %s unchecked: the control has none to compare",
            check->total.unchecked, plural(check->total.unchecked, "sample went", "samples went"));
}

void findings_of_samples(const struct spec *spec, const struct sample_check *check,
                         struct record *record)
{
    static const char *const what[] = {
        [SAMPLE_WRONG] = "delivered with wrong contents",
        [SAMPLE_DUPLICATED] = "delivered more than once",
        [SAMPLE_LOST] = "lost without a word",
        [SAMPLE_EXTRA] = "delivered that the control never had",
        [SAMPLE_MISDECLARED] = "declared as skipped, yet delivered",
    };
    const struct account *census = check->census;
    for (int kind = 0; kind < DISCREPANCY_COUNT; kind++) {
        int64_t count = check->total.found[kind].count;
        if (count)
            record_add_finding(record, OUTCOME_CORRUPT, "%" PRId64 " %s %s%s %s", count,
                               plural(count, "sample was", "samples were"), what[kind],
                               plural(count, ":", ", such as"), check->examples[kind]);
    }
    if (census->malformed)
        record_add_finding(
            record, spec->check || spec->unique ? OUTCOME_INCONCLUSIVE : NO_OUTCOME,
            "%" PRId64 " %s not valid, the first at byte %" PRId64
            "; each needs a verb, a stream and its fields, with one tab between them",
            census->malformed, plural(census->malformed, "ledger line is", "ledger lines are"),
            census->first_malformed);
    if (census->beyond_streams)
        record_add_finding(record, spec->check || spec->unique ? OUTCOME_INCONCLUSIVE : NO_OUTCOME,
                           "its ledger has over 4,096 streams, which are all that can be checked: "
                           "each loader on each rank is one, so cut it short with --stop-after");
    if (census->skipped)
        record_add_finding(record, OUTCOME_SKIPPED, "it declared %" PRId64 " skipped %s",
                           census->skipped, plural(census->skipped, "sample", "samples"));
    remark_on_coverage(spec, check, record);
}

/* Learnt from the run itself, which also works where the interpreter is inside an image. */
void findings_of_missing_framework(const struct spec *spec, const struct execution *execution,
                                   struct record *record)
{
    const struct process_exit *exit = history_command_exit(&execution->launch.history);
    if (!spec->install_advice || !exit || exit->status <= 0)
        return;
    AUTO_FREE char *line = last_line_of(text_get(&execution->output));
    if (starts_with(line, "ModuleNotFoundError: "))
        record_add_finding(record, OUTCOME_UNSUPPORTED, "%s: %s", strchr(line, ' ') + 1,
                           spec->install_advice);
    else if (exit->status == ERROR_UNSUPPORTED && strstr(line, " cannot import "))
        record_add_finding(record, OUTCOME_UNSUPPORTED, "%s: %s", line, spec->install_advice);
    else if (exit->status == ERROR_UNSUPPORTED)
        record_add_finding(record, OUTCOME_UNSUPPORTED, "%s", line);
}

void findings_of_trace(const struct evidence *evidence, struct record *record)
{
    const struct cuda_trace *trace = &evidence->trace;
    if (!trace->loaded)
        return;
    bool is_empty = spec_uses_empty_driver(evidence->spec);
    record->cuda_trace =
        cuda_trace_to_json(trace, is_empty                                     ? "empty"
                                  : spec_cuda(evidence->spec) == CUDA_STAND_IN ? "stand-in"
                                                                               : "real");
    /* A program that finished, and forked its workers in the right order, has no place to mend. */
    bool is_sound = record->outcome == OUTCOME_OK && trace->forked_early && !trace->forks.count;
    for (size_t i = 0; !is_sound && i < trace->initialisations.count; i++)
        record_add_finding(record, NO_OUTCOME, "CUDA was initialised at %s",
                           trace->initialisations.items[i].where);
    for (size_t i = 0; i < trace->forks.count; i++) {
        const struct cuda_place *fork = &trace->forks.items[i];
        record_add_finding(record, NO_OUTCOME, "then %" PRId64 " %s forked without exec at %s",
                           fork->count, plural(fork->count, "process was", "processes were"),
                           fork->where);
    }
    if (trace->initialisations.count == 0)
        record_add_finding(record, NO_OUTCOME, "CUDA was never initialised");
    else if (is_empty)
        record_add_finding(record, NO_OUTCOME,
                           "there is no GPU, so CUDA answered that it has no device; what the "
                           "program does only with one went untraced");
}
