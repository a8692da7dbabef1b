#include "reports/sweep_text.h"

#include "base/redact.h"

#include <inttypes.h>

static void add_counts(struct text *text, const char *label, json_t *counts)
{
    const char *name, *separator = label;
    const json_t *count;
    json_object_foreach (counts, name, count) {
        text_addf(text, "%s%s %" PRId64, separator, name, (int64_t)json_integer_value(count));
        separator = ", ";
    }
    text_add(text, json_object_size(counts) ? "\n" : "");
}

/* Their strings are a record's, which are printable already. */
static void add_groups(struct text *text, const char *heading, const json_t *groups)
{
    size_t i;
    const json_t *group;
    json_array_foreach (groups, i, group) {
        int64_t count = json_get_integer(group, "count");
        const char *reason = json_get_string(group, "reason");
        if (i == 0)
            text_addf(text, "\n%s:\n", heading);
        text_addf(text, "  %s, in %" PRId64 " trial%s: %s\n    %s\n",
                  json_get_string(group, "outcome"), count, count == 1 ? "" : "s",
                  *reason ? reason : json_get_string(group, "summary"),
                  json_get_string(group, "replay"));
    }
}

void sweep_text_add(struct text *text, const json_t *original)
{
    AUTO_JSON json_t *result = json_deep_copy(original);
    redact_json(result);
    int64_t trials = json_get_integer(result, "trials"),
            planned = json_get_integer(result, "planned");
    add_counts(text, "Calls in a clean run: ", json_object_get(result, "calls"));
    text_addf(text, "Ran %" PRId64 " of %" PRId64 " trials in %.1f s", trials, planned,
              json_get_number(result, "seconds"));
    if (json_object_get(result, "stopped"))
        text_addf(text, "; stopped: %s", json_get_string(result, "stopped"));
    else if (trials < planned)
        text_add(text, "; the budget ran out");
    text_add(text, "\n");
    add_counts(text, "Outcomes: ", json_object_get(result, "outcomes"));
    if (strcmp(json_get_string(result, "checked"), "nothing") == 0)
        text_add(text, "Its data went unchecked: it wrote no ledger that a control repeats.\n");
    add_groups(text, "No program could do better", json_object_get(result, "unavoidable"));
    add_groups(text, "Seen, but not again in a replay", json_object_get(result, "unconfirmed"));
    add_groups(text, "Findings, each confirmed by a replay and shrunk",
               json_object_get(result, "findings"));
    if (json_array_size(json_object_get(result, "findings")) == 0)
        text_add(text, "\nNo confirmed finding.\n");
}
