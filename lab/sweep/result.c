#include "lab/sweep/result.h"

#include "base/numbers.h"

#include <inttypes.h>

enum {
    SWEEP_SCHEMA = 1
};

static const struct {
    const char *name, *heading;
} kinds[] = {
    [FAILURE_CONFIRMED] = {"findings", "Findings, each confirmed by a replay and shrunk"},
    [FAILURE_UNCONFIRMED] = {"unconfirmed", "Seen, but not again in a replay"},
    [FAILURE_UNAVOIDABLE] = {"unavoidable", "No program could do better"},
};

#define FOR_EACH_GROUP(result)                                 \
    for (const struct failure_group *group = (result)->groups; \
         group < (result)->groups + (result)->group_count; group++)

void sweep_result_free(struct sweep_result *result)
{
    for (size_t i = 0; i < result->group_count; i++) {
        free(result->groups[i].key);
        free(result->groups[i].excuse);
        record_free(result->groups[i].record);
    }
    free(result->groups);
    free(result->stopped);
    free(result->doubt);
    strings_free(&result->command);
}

struct failure_group *sweep_result_find_group(const struct sweep_result *result, const char *key)
{
    for (size_t i = 0; i < result->group_count; i++) {
        if (strcmp(result->groups[i].key, key) == 0)
            return &result->groups[i];
    }
    return NULL;
}

static int compare_groups(const void *left, const void *right)
{
    return compare_numbers(((const struct failure_group *)left)->plan,
                           ((const struct failure_group *)right)->plan);
}

void sweep_result_add_group(struct sweep_result *result, const struct failure_group *failures)
{
    struct failure_group *group = sweep_result_find_group(result, failures->key);
    if (!group) {
        result->groups = xrealloc(result->groups, result->group_count + 1, sizeof *group);
        group = &result->groups[result->group_count++];
        *group = (struct failure_group){.key = xstrdup(failures->key)};
    }
    group->count += failures->count;
    if (group->record && (failures->kind > group->kind ||
                          (failures->kind == group->kind && failures->plan >= group->plan)))
        return;
    record_free(group->record);
    free(group->excuse);
    group->plan = failures->plan;
    group->record = record_copy(failures->record);
    group->kind = failures->kind;
    group->excuse = failures->excuse ? xstrdup(failures->excuse) : NULL;
    qsort(result->groups, result->group_count, sizeof *group, compare_groups);
}

/* Of all phases together. A shard answers only for its own plans. */
static struct phase_result sum_phases(const struct sweep_result *result)
{
    struct phase_result sum = {0};
    for (const struct phase_result *phase = result->phases; phase < result->phases + PHASE_COUNT;
         phase++) {
        sum.total += result->shard ? phase->planned : phase->total;
        sum.planned += phase->planned;
        sum.trials += phase->trials;
        sum.not_fired += phase->not_fired;
    }
    return sum;
}

/* Noise fails nothing, so it cannot make up for faults that never fired. */
static bool was_in_vain(const struct sweep_result *result)
{
    struct phase_result sum = sum_phases(result);
    const struct phase_result *noise = &result->phases[PHASE_NOISE];
    if (sum.planned > noise->planned)
        return sum.trials - noise->trials == sum.not_fired - noise->not_fired;
    return sum.total && sum.trials == sum.not_fired;
}

bool sweep_result_is_in_doubt(const struct sweep_result *result)
{
    return sweep_result_count(result, FAILURE_UNCONFIRMED) || result->stopped || result->doubt ||
           result->outcomes[OUTCOME_INCONCLUSIVE] || result->outcomes[OUTCOME_UNSUPPORTED] ||
           was_in_vain(result);
}

size_t sweep_result_count(const struct sweep_result *result, enum failure_kind kind)
{
    size_t count = 0;
    FOR_EACH_GROUP(result)
    count += group->kind == kind;
    return count;
}

static void add_count(struct text *text, const char *name, int64_t count)
{
    if (count)
        text_addf(text, "%s%s %" PRId64, ends_with(text_get(text), ": ") ? "" : ", ", name, count);
}

static void add_groups(struct text *text, const struct sweep_result *result, enum failure_kind kind)
{
    if (sweep_result_count(result, kind))
        text_addf(text, "\n%s:\n", kinds[kind].heading);
    FOR_EACH_GROUP(result)
    {
        const struct record *record = group->record;
        if (group->kind == kind)
            text_addf(text, "  %s, in %" PRId64 " trial%s: %s\n    %s\n",
                      outcome_names[record->outcome], group->count, group->count == 1 ? "" : "s",
                      group->excuse ? group->excuse : record->summary, record->replay);
    }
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
    struct phase_result sum = sum_phases(result);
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

void sweep_result_add_text(struct text *text, const struct sweep_result *result)
{
    struct phase_result sum = sum_phases(result);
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
    add_groups(text, result, FAILURE_UNAVOIDABLE);
    add_groups(text, result, FAILURE_UNCONFIRMED);
    add_groups(text, result, FAILURE_CONFIRMED);
    if (!sweep_result_count(result, FAILURE_CONFIRMED))
        text_add(text, "\nNo confirmed finding.\n");
}

static json_t *group_to_json(const struct failure_group *group)
{
    const struct record *record = group->record;
    json_t *faults = json_array();
    for (size_t i = 0; i < record->faults.count; i++)
        json_array_append_new(faults, json_text(record->faults.items[i].spec));
    return json_pack("{ss so sI so so ss*}", "outcome", outcome_names[record->outcome], "summary",
                     json_text(record->summary), "count", (json_int_t)group->count, "faults",
                     faults, "replay", json_text(record->replay), "reason", group->excuse);
}

static json_t *phases_to_json(const struct sweep_result *result)
{
    json_t *phases = json_object();
    for (int phase = 0; phase < PHASE_COUNT; phase++) {
        const struct phase_result *counts = &result->phases[phase];
        if (counts->total)
            json_object_set_new(
                phases, phase_names[phase],
                json_pack("{sI sI}", "planned",
                          (json_int_t)(result->shard ? counts->planned : counts->total), "trials",
                          (json_int_t)counts->trials));
    }
    return phases;
}

json_t *sweep_result_to_json(const struct sweep_result *result)
{
    struct phase_result sum = sum_phases(result);
    json_t *calls = json_object(), *outcomes = json_object();
    for (int point = 0; points[point].name; point++) {
        if (result->calls[point])
            json_object_set_new(calls, points[point].name, json_integer(result->calls[point]));
    }
    for (int outcome = OUTCOME_OK; outcome >= 0; outcome--) {
        if (result->outcomes[outcome])
            json_object_set_new(outcomes, outcome_names[outcome],
                                json_integer(result->outcomes[outcome]));
    }
    json_t *lists[] = {json_array(), json_array(), json_array()};
    FOR_EACH_GROUP(result)
    json_array_append_new(lists[group->kind], group_to_json(group));
    return json_pack(
        "{si so ss so sI sI so so so so sf so* sI so* so so* so*}", "schema", SWEEP_SCHEMA,
        "command", json_texts(&result->command), "checked", checked_names[result->checked], "calls",
        calls, "planned", (json_int_t)sum.total, "trials", (json_int_t)sum.trials, "outcomes",
        outcomes, kinds[0].name, lists[0], kinds[1].name, lists[1], kinds[2].name, lists[2],
        "seconds", result->seconds, "stopped", result->stopped ? json_text(result->stopped) : NULL,
        "doubtful", (json_int_t)result->doubtful, "doubt",
        result->doubt ? json_text(result->doubt) : NULL, "phases", phases_to_json(result), "shard",
        result->shard ? json_integer(result->shard) : NULL, "shards",
        result->shards ? json_integer(result->shards) : NULL);
}

void sweep_result_add_records(const struct sweep_result *result, struct records *records)
{
    size_t counts[ARRAY_LENGTH(kinds)] = {0};
    FOR_EACH_GROUP(result)
    {
        if (group->kind == FAILURE_UNAVOIDABLE)
            continue;
        struct record *record = record_copy(group->record);
        record_set_text(&record->name, "sweep-%s-%zu", kinds[group->kind].name,
                        ++counts[group->kind]);
        records_add(records, record);
    }
}
