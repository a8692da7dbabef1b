#include "lab/reproduce/print.h"

#include "base/files.h"
#include "lab/spec/pattern.h"
#include "reports/render.h"

enum {
    TAIL_LINES = 8
};

void print_catalog(FILE *out, const struct catalog *catalog)
{
    for (const struct cause *cause = catalog->causes; cause < catalog->causes + catalog->count;
         cause++) {
        AUTO_FREE char *names = cause_variant_names(cause);
        fprintf(out, "%-24s %s (with %s)\n", cause->name, cause->summary, names);
    }
}

void print_opening(FILE *out, const struct reproduction *reproductions, size_t count,
                   const char *totals)
{
    AUTO_RECORDS struct records records = {0};
    for (const struct reproduction *each = reproductions; each < reproductions + count; each++) {
        records_add(&records, record_copy(each->first));
        if (each->second)
            records_add(&records, record_copy(each->second));
    }
    AUTO_BOARD struct board board = board_arrange(&records);
    render_print_opening(out, &board, totals);
}

static void print_output_line(FILE *out, const char *line)
{
    fprintf(out, "           | %s\n", line);
}

static void print_last_match(FILE *out, const char *source, const struct strings *lines)
{
    struct error err;
    AUTO_PATTERN struct pattern *pattern = pattern_compile(source, "output", &err);
    for (size_t i = lines->count; pattern && i-- > 0;) {
        if (pattern_matches(pattern, lines->items[i], strlen(lines->items[i]))) {
            print_output_line(out, lines->items[i]);
            return;
        }
    }
}

/* The lines that the program had to print, if it did as it must; else the last ones. */
static void print_evidence(FILE *out, const struct record *record, const struct role *role)
{
    AUTO_STRINGS struct strings lines = {0};
    strings_split(&lines, record->output_tail, '\n');
    if (role && verdict_passes(record->verdict)) {
        for (size_t i = 0; i < role->outputs.count; i++)
            print_last_match(out, role->outputs.items[i], &lines);
        return;
    }
    for (size_t i = lines.count > TAIL_LINES ? lines.count - TAIL_LINES : 0; i < lines.count; i++) {
        if (*lines.items[i])
            print_output_line(out, lines.items[i]);
    }
}

/* `shown` is the cause that the result says it has, or NULL. */
static void print_program(FILE *out, const struct record *record, const struct role *role,
                          const struct cause *shown)
{
    fprintf(out, "  %-8s %s (%s): %s\n", record_label(record, "program"),
            record->verdict == VERDICT_AVOIDED ? "avoided" : outcome_names[record->outcome],
            fidelity_names[record->fidelity], record->summary);
    const struct record_latency *latency = &record->batch_latency_s;
    if (latency->present && !record->competed && (!role || role->waits_s > 0))
        fprintf(out, "           batches took %.3f s at the median and %.3f s at most\n",
                latency->p50, latency->max);
    print_evidence(out, record, role);
    AUTO_FREE char *diagnosis = record_describe_cause(record);
    bool differs = shown && strcmp(record_cause(record), shown->name) != 0;
    if (diagnosis)
        fprintf(out, "  triage   %s%s\n",
                differs ? "its output alone suggests another cause: " : "", diagnosis);
}

/* The section of that name in the cause's README, for one whose own command has the cause. */
static void print_remedy(FILE *out, const struct cause *cause)
{
    struct error unreadable;
    AUTO_FREE char *path = path_below(cause->directory, "README.md");
    AUTO_TEXT struct text page = {0};
    AUTO_STRINGS struct strings lines = {0};
    if (file_read(path, &page, &unreadable) < 0)
        return;
    strings_split(&lines, text_get(&page), '\n');
    bool is_inside = false;
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i];
        AUTO_TEXT struct text shown = {0};
        text_add_printable(&shown, line, strlen(line), false);
        if (starts_with(line, "## "))
            is_inside = starts_with(line, "## Remed");
        else if (is_inside && *line)
            fprintf(out, "           %s\n", text_get(&shown));
    }
}

void print_reproduction(FILE *out, const struct reproduction *reproduction)
{
    const struct cause *cause = reproduction->cause;
    const struct variant *variant = reproduction->variant;
    enum verdict verdict = reproduction->overall;
    fprintf(out, "%s with %s: %s: %s\n", cause->name, variant ? variant->name : "your command",
            verdict_names[verdict], reproduction->summary);
    if (verdict != VERDICT_SKIP) {
        AUTO_FREE char *plan = strings_to_shell(&reproduction->plan);
        fprintf(out, "  plan     %s\n", *plan ? plan : "none");
        bool is_shown =
            reproduction->result == RESULT_UNPROVOKED || reproduction->result == RESULT_REPRODUCED;
        print_program(out, reproduction->first, variant ? &variant->broken : NULL,
                      is_shown ? cause : NULL);
        if (reproduction->result == RESULT_UNPROVOKED && cause->firing_proves &&
            strcmp(record_cause(reproduction->first), cause->name) != 0)
            fputs("  proof    in a further run a fault fired that only "
                  "this cause allows\n",
                  out);
        if (variant)
            print_program(out, reproduction->second, &variant->fixed, NULL);
        fprintf(out, "  remedy   %s/README.md\n", cause->directory);
        if (!variant && is_shown)
            print_remedy(out, cause);
        if (!variant && *reproduction->first->replay)
            fprintf(out, "  replay   %s\n", reproduction->first->replay);
    }
    fputc('\n', out);
    fflush(out);
}
