#include "lab/reproduce/print.h"

#include "lab/pattern.h"
#include "reports/record.h"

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
static void print_evidence(FILE *out, const json_t *record, const struct role *role)
{
    const char *verdict = json_get_string(record, "verdict");
    AUTO_STRINGS struct strings lines = {0};
    strings_split(&lines, json_get_string(record, "output_tail"), '\n');
    if (role && (strcmp(verdict, "pass") == 0 || strcmp(verdict, "avoided") == 0)) {
        for (size_t i = 0; i < role->outputs.count; i++)
            print_last_match(out, role->outputs.items[i], &lines);
        return;
    }
    for (size_t i = lines.count > TAIL_LINES ? lines.count - TAIL_LINES : 0; i < lines.count; i++) {
        if (*lines.items[i])
            print_output_line(out, lines.items[i]);
    }
}

static void print_program(FILE *out, const json_t *result, const char *program,
                          const struct role *role)
{
    const json_t *record = json_object_get(result, program);
    bool avoided = strcmp(json_get_string(record, "verdict"), "avoided") == 0;
    const json_t *latency = json_object_get(record, "batch_latency_s");
    fprintf(out, "  %-8s %s (%s): %s\n", program,
            avoided ? "avoided" : json_get_string(record, "outcome"),
            json_get_string(record, "fidelity"), json_get_string(record, "summary"));
    if (json_is_object(latency) && (!role || role->waits_s > 0))
        fprintf(out, "           batches took %.3f s at the median and %.3f s at most\n",
                json_get_number(latency, "p50"), json_get_number(latency, "max"));
    print_evidence(out, record, role);
    AUTO_FREE char *diagnosis = json_record_cause(record);
    if (diagnosis)
        fprintf(out, "  triage   %s\n", diagnosis);
}

void print_result(FILE *out, const struct cause *cause, const struct variant *variant,
                  const json_t *result)
{
    const char *verdict = json_get_string(result, "verdict");
    fprintf(out, "%s with %s: %s: %s\n", cause->name, variant ? variant->name : "your command",
            verdict, json_get_string(result, "summary"));
    if (strcmp(verdict, "skip") != 0) {
        AUTO_FREE char *plan = strings_to_shell(variant ? &variant->plan : &cause->plan);
        fprintf(out, "  plan     %s\n", *plan ? plan : "none");
        print_program(out, result, variant ? "broken" : "command",
                      variant ? &variant->broken : NULL);
        if (variant)
            print_program(out, result, "fixed", &variant->fixed);
        fprintf(out, "  remedy   %s/README.md\n", cause->directory);
    }
    fputc('\n', out);
    fflush(out);
}
