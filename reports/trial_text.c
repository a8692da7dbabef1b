#include "reports/trial_text.h"

#include "base/units.h"
#include "reports/record.h"

#include <inttypes.h>
#include <stdarg.h>

enum {
    SHOWN_THREADS_MAX = 24
};

PRINTF_LIKE(3) static void add_row(struct text *text, const char *label, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *value = NULL;
    int length = vasprintf(&value, format, arguments);
    va_end(arguments);
    text_addf(text, "  %-9s ", label);
    text_add_printable(text, length < 0 ? "" : value, length < 0 ? 0 : (size_t)length, false);
    text_add(text, "\n");
}

static void add_faults(struct text *text, const json_t *record)
{
    size_t i;
    const json_t *fault;
    json_array_foreach (json_object_get(record, "faults"), i, fault) {
        int64_t count = json_get_integer(fault, "count");
        if (count)
            add_row(text, "fault", "%s fired %" PRId64 " time%s, from %.2f s%s",
                    json_get_string(fault, "spec"), count, count == 1 ? "" : "s",
                    json_get_number(fault, "first_at_s"),
                    json_get_bool(fault, "asynchronous") ? " (asynchronous)" : "");
    }
    const json_t *damage = json_object_get(record, "damage");
    if (json_array_size(damage))
        add_row(text, "damage", "%s%s (%s)",
                json_array_size(damage) > 1 ? "several files, such as " : "",
                json_get_string(json_array_get(damage, 0), "path"),
                json_get_string(json_array_get(damage, 0), "kind"));
}

static void add_samples(struct text *text, const json_t *record)
{
    static const char *const counts[] = {"lost", "duplicated", "wrong", "skipped", "padded"};
    const json_t *samples = json_object_get(record, "samples");
    if (!json_is_number(json_object_get(record, "samples_per_s")))
        return;
    AUTO_TEXT struct text line = {0};
    text_addf(&line, "%" PRId64 " delivered", json_get_integer(samples, "delivered"));
    for (size_t i = 0; i < ARRAY_LENGTH(counts); i++) {
        if (json_get_integer(samples, counts[i]))
            text_addf(&line, ", %" PRId64 " %s", json_get_integer(samples, counts[i]), counts[i]);
    }
    add_row(text, "samples", "%s; %.0f/s", text_get(&line),
            json_get_number(record, "samples_per_s"));
}

static void add_threads(struct text *text, const json_t *record)
{
    size_t i;
    const json_t *thread;
    json_array_foreach (json_object_get(record, "threads"), i, thread) {
        if (i < SHOWN_THREADS_MAX)
            add_row(text, "thread", "%s %" PRId64 "/%" PRId64 " (%s) is %s in %s",
                    json_get_string(thread, "role"), json_get_integer(thread, "pid"),
                    json_get_integer(thread, "tid"), json_get_string(thread, "name"),
                    json_get_string(thread, "state"), json_get_string(thread, "waits_in"));
    }
}

static void add_diagnosis(struct text *text, const json_t *record)
{
    AUTO_FREE char *cause = json_record_cause(record);
    if (!cause)
        return;
    const json_t *diagnosis = json_object_get(record, "diagnosis");
    const json_t *evidence = json_array_get(json_object_get(diagnosis, "evidence"), 0);
    const json_t *remedy = json_array_get(json_object_get(diagnosis, "remedies"), 0);
    add_row(text, "cause", "%s", cause);
    add_row(text, "shown by", "%s", json_get_string(evidence, "text"));
    if (remedy)
        add_row(text, "remedy", "%s", json_get_string(remedy, "text"));
    AUTO_STRINGS struct strings command = {0};
    if (*json_get_string(remedy, "command"))
        strings_split(&command, json_get_string(remedy, "command"), '\n');
    for (size_t i = 0; i < command.count; i++)
        add_row(text, "", "  %s", command.items[i]);
}

static void add_verdict(struct text *text, const json_t *record)
{
    AUTO_TEXT struct text expected = {0};
    size_t i;
    const json_t *outcome;
    json_array_foreach (json_object_get(record, "expected"), i, outcome)
        text_addf(&expected, "%s%s", i ? " or " : "", json_string_value(outcome));
    add_row(text, "verdict", "%s (expected %s)", json_get_string(record, "verdict"),
            text_get(&expected));
    if (strcmp(json_get_string(record, "verdict"), "pass") != 0)
        add_row(text, "replay", "%s", json_get_string(record, "replay"));
}

void trial_text_add(struct text *text, const json_t *record)
{
    const char *summary = json_get_string(record, "summary");
    text_addf(text, "%s: ", json_get_string(record, "outcome"));
    text_add_printable(text, summary, strlen(summary), false);
    text_add(text, "\n");
    if (strcmp(json_get_string(record, "outcome"), "unsupported") == 0)
        return;
    size_t i;
    const json_t *finding;
    json_array_foreach (json_object_get(record, "findings"), i, finding) {
        const char *outcome = json_get_string(finding, "outcome");
        if (!starts_with(summary, json_get_string(finding, "text")))
            add_row(text, *outcome ? outcome : "note", "%s", json_get_string(finding, "text"));
    }
    add_diagnosis(text, record);
    add_threads(text, record);
    add_faults(text, record);
    add_samples(text, record);
    add_row(text, "trial", "%.2f s under %s, fidelity %s, at most %s of /dev/shm",
            json_get_number(record, "seconds"),
            json_get_string(json_object_get(record, "environment"), "backend"),
            json_get_string(record, "fidelity"),
            format_size(json_get_integer(record, "shm_peak_bytes")).text);
    add_verdict(text, record);
}
