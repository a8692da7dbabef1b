#include "lab/sweep/result.h"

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
        strings_free(&result->groups[i].aliases);
        record_free(result->groups[i].record);
    }
    free(result->groups);
    free(result->stopped);
    free(result->doubt);
    record_free(result->clean);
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

void sweep_result_add_text(struct text *text, const struct sweep_result *result)
{
    text_add(text, "Calls in a clean run: ");
    for (int point = 0; points[point].name; point++)
        add_count(text, points[point].name, result->calls[point]);
    text_addf(text, "\nRan %" PRId64 " of %" PRId64 " trials in %.1f s", result->trials,
              result->planned, result->seconds);
    if (result->stopped)
        text_addf(text, "; stopped: %s", result->stopped);
    else if (result->trials < result->planned)
        text_add(text, "; the budget ran out");
    text_add(text, result->trials ? "\nOutcomes: " : "");
    for (int outcome = OUTCOME_OK; outcome >= 0; outcome--)
        add_count(text, outcome_names[outcome], result->outcomes[outcome]);
    text_add(text, "\n");
    text_addf(text, "Checked: %s\n", checked_names[result->clean->checked]);
    if (result->doubt)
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

json_t *sweep_result_to_json(const struct sweep_result *result)
{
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
        "{si so ss so sI sI so so so so sf so* sI so*}", "schema", SWEEP_SCHEMA, "command",
        json_texts(&result->clean->command), "checked", checked_names[result->clean->checked],
        "calls", calls, "planned", (json_int_t)result->planned, "trials",
        (json_int_t)result->trials, "outcomes", outcomes, kinds[0].name, lists[0], kinds[1].name,
        lists[1], kinds[2].name, lists[2], "seconds", result->seconds, "stopped",
        result->stopped ? json_text(result->stopped) : NULL, "doubtful",
        (json_int_t)result->doubtful, "doubt", result->doubt ? json_text(result->doubt) : NULL);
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
