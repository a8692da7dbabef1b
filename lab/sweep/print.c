#include "lab/sweep/print.h"

#include "base/redact.h"
#include "reports/explain.h"
#include "reports/render.h"

#include <inttypes.h>

static void add_count(struct text *text, const char *name, int64_t count)
{
    if (count)
        text_addf(text, "%s%s %" PRId64, ends_with(text_get(text), ": ") ? "" : ", ", name, count);
}

static void add_group(struct text *text, const struct failure_group *group, const char *indent)
{
    const struct record *record = group->record;
    text_addf(text, "%s%s, in %" PRId64 " trial%s: %s\n%s  %s\n", indent,
              outcome_names[record->outcome], group->count, group->count == 1 ? "" : "s",
              group->excuse ? group->excuse : record->summary, indent, record->replay);
}

static void add_groups(struct text *text, const struct sweep_result *result, enum failure_kind kind,
                       const char *heading)
{
    if (sweep_result_count(result, kind))
        text_addf(text, "\n%s:\n", heading);
    for (size_t i = 0; i < result->group_count; i++) {
        if (result->groups[i].kind == kind)
            add_group(text, &result->groups[i], "  ");
    }
}

static char *cause_of(const struct failure_group *group)
{
    AUTO_EXPLANATION struct explanation explanation = explain_trial(group->record);
    return xformat("%s\n%s", explanation.key, explanation.symptom);
}

/* One mistake often shows at several calls. Gives the number of causes. */
static size_t add_findings(struct text *text, const struct sweep_result *result)
{
    AUTO_STRINGS struct strings causes = {0}, shown = {0};
    for (size_t i = 0; i < result->group_count; i++)
        strings_adopt(&causes, result->groups[i].kind == FAILURE_CONFIRMED
                                   ? cause_of(&result->groups[i])
                                   : xstrdup(""));
    for (size_t first = 0; first < causes.count; first++) {
        if (!*causes.items[first] || strings_contain(&shown, causes.items[first]))
            continue;
        strings_add(&shown, causes.items[first]);
        AUTO_EXPLANATION struct explanation explanation =
            explain_trial(result->groups[first].record);
        text_addf(text, "%s\n%zu. %s\n",
                  shown.count == 1 ? "\nWhat to fix, each confirmed by a replay and shrunk" : "",
                  shown.count, explanation.title);
        render_remedies(text, result->groups[first].record, "   ");
        for (size_t i = first; i < causes.count; i++) {
            if (strcmp(causes.items[i], causes.items[first]) == 0)
                add_group(text, &result->groups[i], "   ");
        }
    }
    return shown.count;
}

static void add_phases(struct text *text, const struct sweep_result *result)
{
    for (int phase = 0; phase < PHASE_COUNT; phase++) {
        const struct phase_result *counts = &result->phases[phase];
        if (counts->total)
            text_addf(text, "\n  %-8s %6" PRId64 " of %-6" PRId64 " %s", phase_names[phase],
                      counts->trials, result->shard ? counts->planned : counts->total,
                      phase_meanings[phase]);
    }
}

static void add_untried(struct text *text, const struct sweep_result *result)
{
    struct phase_result sum = sweep_result_sum(result);
    AUTO_TEXT struct text unfinished = {0};
    for (int phase = 0; phase < PHASE_COUNT; phase++) {
        if (result->phases[phase].trials < result->phases[phase].planned)
            text_addf(&unfinished, "%s%s", unfinished.length ? "," : "", phase_names[phase]);
    }
    if (unfinished.length && !result->stopped)
        text_addf(text,
                  "Not tried: %" PRId64 " plans, for lack of time. Give %s --budget, or for all of "
                  "them: --phases %s --budget none\n",
                  sum.planned - sum.trials, result->had_usual_budget ? "a" : "a longer",
                  text_get(&unfinished));
    if (sum.total > sum.planned && !result->stopped)
        text_addf(text,
                  "Not tried: %" PRId64 " plans for last calls that came in the clean run of one "
                  "shard, and not in that of the shard whose turn they were\n",
                  sum.total - sum.planned);
}

static void add_course(struct text *text, const struct sweep_result *result)
{
    struct phase_result sum = sweep_result_sum(result);
    if (result->shard)
        text_addf(text,
                  "Shard %" PRId64 "/%" PRId64 " of a sweep: 'loaderlab report' merges and judges "
                  "the whole\n",
                  result->shard, result->shards);
    else if (result->shards)
        text_addf(text, "A sweep in %" PRId64 " shard%s\n", result->shards,
                  result->shards == 1 ? "" : "s");
    text_add(text, "Calls in a clean run: ");
    for (int point = 0; points[point].name; point++)
        add_count(text, points[point].name, result->calls[point]);
    text_addf(text, "\nRan %" PRId64 " of %" PRId64 " trials in %.1f s", sum.trials, sum.total,
              result->seconds);
    if (result->stopped)
        text_addf(text, "; stopped: %s", result->stopped);
    else if (sum.trials < sum.planned)
        text_add(text, "; the budget ran out");
    add_phases(text, result);
    text_add(text, sum.trials ? "\nOutcomes: " : "");
    for (int outcome = OUTCOME_OK; outcome >= 0; outcome--)
        add_count(text, outcome_names[outcome], result->outcomes[outcome]);
    text_add(text, "\n");
    text_addf(text, "Checked: %s\n", checked_names[result->checked]);
    add_untried(text, result);
    if (result->doubt && !result->doubtful)
        text_addf(text, "Inconclusive: %s\n", result->doubt);
    else if (result->doubt)
        text_addf(text, "Inconclusive, in %" PRId64 " trial%s: %s\n", result->doubtful,
                  result->doubtful == 1 ? "" : "s", result->doubt);
}

static char *verdict_of(const struct sweep_result *result, size_t causes)
{
    struct phase_result sum = sweep_result_sum(result);
    if (causes)
        return xformat("FAIL: %zu problem%s to fix", causes, causes == 1 ? "" : "s");
    if (sweep_result_is_in_doubt(result))
        return xstrdup("INCONCLUSIVE: no confirmed finding, but not every trial could be judged");
    return xformat("PASS: no confirmed finding in %" PRId64 " of %" PRId64 " trials", sum.trials,
                   sum.total);
}

void sweep_add_text(struct text *text, const struct sweep_result *result)
{
    AUTO_TEXT struct text findings = {0};
    AUTO_FREE char *verdict = verdict_of(result, add_findings(&findings, result));
    AUTO_FREE char *command = redact_shell_line(&result->command);
    AUTO_TEXT struct text all = {0};
    text_addf(&all, "Tested: %s\n%s\n%s", command, verdict, text_get(&findings));
    add_groups(&all, result, FAILURE_UNCONFIRMED, "Seen, but not again in a replay");
    add_groups(&all, result, FAILURE_UNAVOIDABLE, "No program could do better");
    text_add(&all, "\n");
    add_course(&all, result);
    /* A shard's records come from a file, and may hold anything. */
    text_add_printable(text, all.data, all.length, true);
}
