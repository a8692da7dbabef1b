#include "lab/audit/print.h"

enum {
    VERDICT_WIDTH = 13,
    SKIPS_NAMED = 3,
};

static void add_line(struct text *out, const char *label, const char *words)
{
    text_addf(out, "%-*s", VERDICT_WIDTH, label);
    text_add_printable(out, words, strlen(words), false);
    text_add(out, "\n");
}

static void add_field(struct text *out, const char *label, const char *words)
{
    AUTO_FREE char *line = xformat("%s: %s", label, words);
    add_line(out, "", line);
}

static bool is_same_skip(const struct record *a, const struct record *b)
{
    return a->verdict == VERDICT_SKIP && b->verdict == VERDICT_SKIP &&
           strcmp(a->summary, b->summary) == 0;
}

/* One line for all that were skipped for the reason of that one, if it is the first of them. */
static void add_skips(struct text *out, const struct records *records, size_t first)
{
    AUTO_TEXT struct text line = {0};
    size_t count = 0;
    for (size_t i = 0; i < records->count; i++) {
        if (!is_same_skip(records->items[i], records->items[first]))
            continue;
        if (i < first)
            return;
        if (count++ < SKIPS_NAMED)
            text_addf(&line, "%s%s", i == first ? "" : ", ", audit_check_of(records->items[i]));
    }
    if (count > SKIPS_NAMED)
        text_addf(&line, " and %zu more", count - SKIPS_NAMED);
    text_addf(&line, ": %s", records->items[first]->summary);
    add_line(out, verdict_names[VERDICT_SKIP], text_get(&line));
}

static void add_check(struct text *out, const struct record *record, const char *script)
{
    AUTO_FREE char *line = xformat("%s: %s", audit_check_of(record), record->summary);
    add_line(out, record->verdict == VERDICT_FAIL ? "FAIL" : verdict_names[record->verdict], line);
    if (record->verdict == VERDICT_FAIL)
        add_field(out, "replay", record->replay);
    if (*script)
        add_field(out, "script", script);
}

/* Those of the pipeline as a whole, which every record has. */
static void add_remarks(struct text *out, const struct record *record)
{
    for (size_t i = 0; i < record->findings.count; i++) {
        const struct record_finding *finding = &record->findings.items[i];
        if (finding->outcome == NO_OUTCOME && strcmp(finding->text, record->summary) != 0)
            add_line(out, "note", finding->text);
    }
}

void audit_add_text(struct text *out, const struct records *records, const struct strings *scripts)
{
    /* The worst comes last, where the eye lands. */
    static const enum verdict order[] = {VERDICT_PASS, VERDICT_SKIP, VERDICT_INCONCLUSIVE,
                                         VERDICT_FAIL};
    if (records->count)
        add_remarks(out, records->items[0]);
    size_t failures = 0;
    const char *output = "";
    for (size_t k = 0; k < ARRAY_LENGTH(order); k++) {
        for (size_t i = 0; i < records->count; i++) {
            const struct record *record = records->items[i];
            if (record->verdict != order[k])
                continue;
            if (record->verdict == VERDICT_SKIP)
                add_skips(out, records, i);
            else
                add_check(out, record, scripts->items[i]);
            if (verdict_needs_attention(record->verdict))
                output = failures++ ? "" : record->output_tail;
        }
    }
    /* A lone failure, as in a replay, comes with its traceback. */
    text_add_printable(out, output, strlen(output), true);
    text_add(out, *output && !ends_with(output, "\n") ? "\n" : "");
}

json_t *audit_checks_to_json(const struct records *records, const struct strings *scripts)
{
    json_t *checks = json_array();
    for (size_t i = 0; i < records->count; i++) {
        const struct record *record = records->items[i];
        const char *script = scripts->items[i];
        json_array_append_new(
            checks,
            json_pack("{so ss ss so so so}", "name", json_text(audit_check_of(record)), "verdict",
                      verdict_names[record->verdict], "outcome", outcome_names[record->outcome],
                      "summary", json_text(record->summary), "replay", json_text(record->replay),
                      "script", json_text(*script ? script : NULL)));
    }
    return checks;
}
