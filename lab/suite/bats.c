#include "lab/suite/bats.h"

#include "lab/suite/script.h"
#include "reports/record.h"

#define SKIP_MARK " # skip"
#define NOTES_LIMIT 8192

/* Follows the TAP stream. The lines that explain a failure come after its "not ok", so a failed
 * trial stays open until the next result or the end. */
struct tap_reader {
    const struct planned_trial *trials;
    size_t count, finished;
    bool failure_open;
    struct text notes;
    const struct workspace *workspace;
    const struct bats_listener *listener;
};

static json_t *broken_record(const struct text *notes)
{
    json_t *record = json_record_new();
    /* bats puts the failed command first, and what the scenario printed last. */
    AUTO_FREE char *said = last_line_of(text_get(notes));
    AUTO_FREE char *summary =
        xformat("the scenario is broken: %s", *said ? said : "it reported nothing");
    record_set_verdict(record, VERDICT_INCONCLUSIVE, summary);
    record_set_outcome(record, OUTCOME_INCONCLUSIVE);
    json_object_set_new(record, "output_tail", json_text(text_get(notes)));
    return record;
}

/* The record that `accept` left, or NULL. */
static json_t *collect_record(const struct tap_reader *reader)
{
    struct error ignored;
    AUTO_FREE char *path =
        xformat("%s/result-%zu.json", reader->workspace->scratch, reader->finished + 1);
    json_t *record = json_record_load(path, &ignored);
    unlink(path);
    return record;
}

/* `skip_reason` is NULL unless bats skipped it. */
static int finish_trial(struct tap_reader *reader, bool ok, const char *skip_reason,
                        struct error *err)
{
    AUTO_JSON json_t *record = collect_record(reader);
    /* A scenario that skips after its trial has left out the rest of its checks. */
    if (skip_reason && (!record || record_verdict(record) < VERDICT_FAIL)) {
        json_decref(record);
        record = json_record_new();
        record_set_verdict(record, VERDICT_SKIP,
                           *skip_reason ? skip_reason : "no reason was given");
    } else if (!record) {
        record = broken_record(&reader->notes);
    } else if (!ok && record_verdict(record) < VERDICT_FAIL) {
        AUTO_FREE char *said = last_line_of(text_get(&reader->notes));
        record_set_verdict(record, VERDICT_FAIL, said);
    }
    const struct bats_listener *listener = reader->listener;
    return listener->finished(listener->context, &reader->trials[reader->finished++], record, err);
}

static int close_failure(struct tap_reader *reader, struct error *err)
{
    if (!reader->failure_open)
        return 0;
    reader->failure_open = false;
    int result = finish_trial(reader, false, NULL, err);
    text_free(&reader->notes);
    return result;
}

static void add_note(struct text *notes, const char *line)
{
    line += strspn(line, "# ");
    if (*line && !starts_with(line, "1..") && !starts_with(line, "bats warning: Executed") &&
        notes->length < NOTES_LIMIT)
        text_addf(notes, "%s%s", notes->length > 0 ? "\n" : "", line);
}

/* What follows the title, if the line is the result of this trial; else NULL. */
static const char *match_result(const struct tap_reader *reader, size_t index, const char *line)
{
    if (index >= reader->count)
        return NULL;
    AUTO_FREE char *start = xformat("ok %zu %s", index + 1, reader->trials[index].scenario->title);
    size_t negation = strncmp(line, "not ", strlen("not ")) == 0 ? strlen("not ") : 0;
    return starts_with(line + negation, start) ? line + negation + strlen(start) : NULL;
}

static int read_line(void *context, const char *line, struct error *err)
{
    struct tap_reader *reader = context;
    size_t index = reader->finished + reader->failure_open;
    const char *rest = match_result(reader, index, line);
    if (!rest) {
        add_note(&reader->notes, line);
        return 0;
    }
    if (close_failure(reader, err) < 0)
        return -1;
    text_free(&reader->notes);
    reader->failure_open = starts_with(line, "not ");
    const char *reason = starts_with(rest, SKIP_MARK) ? rest + strlen(SKIP_MARK) : NULL;
    if (!reader->failure_open &&
        finish_trial(reader, true, reason ? reason + strspn(reason, " ") : NULL, err) < 0)
        return -1;
    if (index + 1 < reader->count)
        reader->listener->started(reader->listener->context, &reader->trials[index + 1]);
    return 0;
}

/* An extended regular expression that matches exactly these titles. */
static char *title_filter(const struct planned_trial *trials, size_t count)
{
    AUTO_TEXT struct text filter = {0};
    for (size_t i = 0; i < count; i++) {
        text_add(&filter, i == 0 ? "^(" : "|");
        for (const char *c = trials[i].scenario->title; *c; c++)
            text_addf(&filter, "%s%c", strchr("^.[|()*+?{", *c) ? "\\" : "", *c);
    }
    text_add(&filter, ")$");
    return text_take(&filter);
}

int bats_run(const struct planned_trial *trials, size_t count, const struct workspace *workspace,
             const struct bats_listener *listener, struct error *err)
{
    AUTO_FREE char *filter = title_filter(trials, count);
    AUTO_STRINGS struct strings command = {0};
    AUTO_STRINGS struct strings variables = {0};
    STRINGS_ADD(&command, "bats", "--tap", "--filter", filter, trials->scenario->file);
    strings_extend(&variables, &trials->subject->variables);
    bool limited =
        strcmp(trials->shm, SHM_LABEL_OWN) != 0 && strcmp(trials->shm, SHM_LABEL_AMPLE) != 0;
    strings_adopt(&variables, xformat("LOADERLAB_SUITE_SHM=%s", limited ? trials->shm : ""));

    struct tap_reader reader = {
        .trials = trials, .count = count, .workspace = workspace, .listener = listener};
    listener->started(listener->context, trials);
    const char *missing = *trials->subject->missing ? trials->subject->missing : NULL;
    int result = 0;
    if (!missing)
        result = script_run(&command, &variables, read_line, &reader, err) < 0
                     ? -1
                     : close_failure(&reader, err);
    /* What bats never reached, as in a file with a syntax error. */
    while (result == 0 && reader.finished < count)
        result = finish_trial(&reader, false, missing, err);
    text_free(&reader.notes);
    return result;
}
