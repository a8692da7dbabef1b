#include "reports/render.h"

#include "base/files.h"
#include "reports/record.h"

const char render_legend[] =
    "A cell gives the verdict, the outcome, and samples per second where the run finished. An "
    "honest error can pass. \"Avoided\" is a pass: the design rules the fault out, and it fires in "
    "a broken twin. \"Blocked\" (the subject died before its fault), \"inconclusive\" and \"skip\" "
    "are not passes. Fidelity is real (a real limit, signal or damaged file), injected (a forced "
    "result in a real program) or simulated (a stand-in device). Columns name the subject and the "
    "size of /dev/shm; \"own\" is for scenarios that set it themselves. A broken reproducer passes "
    "by failing as it should.";

int render_files(const struct board *board, const char *directory, struct error *err)
{
    static const struct {
        const char *name;
        void (*render)(struct text *out, const struct board *board);
    } files[] = {
        {"report.html", render_html}, {"junit.xml", render_junit}, {"summary.md", render_markdown}};
    if (directory_make(directory, err) < 0)
        return -1;
    for (size_t i = 0; i < ARRAY_LENGTH(files); i++) {
        AUTO_TEXT struct text contents = {0};
        AUTO_FREE char *path = xformat("%s/%s", directory, files[i].name);
        files[i].render(&contents, board);
        if (file_write_atomic(path, text_get(&contents), contents.length, err) < 0)
            return -1;
    }
    return 0;
}

json_t *render_json(const struct board *board)
{
    json_t *totals = json_object(), *records = json_array();
    for (size_t verdict = 0; verdict < VERDICT_KINDS; verdict++)
        json_object_set_new(totals, verdict_names[verdict],
                            json_integer((json_int_t)board->tally[verdict]));
    for (size_t i = 0; i < board->record_count; i++)
        json_array_append(records, (json_t *)board->records[i]);
    return json_pack("{si so so}", "schema", RECORD_SCHEMA, "totals", totals, "records", records);
}

json_t *render_skip_reasons(const struct board *board)
{
    json_t *reasons = json_object();
    for (size_t i = 0; i < board->record_count; i++) {
        const char *reason = json_get_string(board->records[i], "summary");
        if (record_verdict(board->records[i]) == VERDICT_SKIP)
            json_object_set_new(reasons, reason,
                                json_integer(json_get_integer(reasons, reason) + 1));
    }
    return reasons;
}

/* Takes ownership of `line`. An object serves as an ordered set. */
static void note(json_t *seen, char *line)
{
    json_object_set_new(seen, line, json_null());
    free(line);
}

struct strings render_circumstances(const struct board *board)
{
    AUTO_JSON json_t *seen = json_object();
    for (size_t i = 0; i < board->record_count; i++) {
        const json_t *record = board->records[i], *suite = json_object_get(record, "suite");
        const json_t *where = json_object_get(record, "environment");
        if (record_verdict(record) == VERDICT_SKIP)
            continue;
        if (*json_get_string(suite, "version"))
            note(seen, xformat("Subject: %s %s",
                               json_get_string(json_object_get(record, "labels"), "subject"),
                               json_get_string(suite, "version")));
        if (*json_get_string(suite, "data"))
            note(seen, xformat("Data: %s", json_get_string(suite, "data")));
        if (*json_get_string(where, "backend"))
            note(seen, xformat("Run with: loaderlab %s, backend %s, Linux %s, %s, %g CPUs",
                               json_get_string(where, "loaderlab"),
                               json_get_string(where, "backend"), json_get_string(where, "kernel"),
                               json_get_string(where, "machine"), json_get_number(where, "cpus")));
    }
    struct strings lines = {0};
    for (void *entry = json_object_iter(seen); entry; entry = json_object_iter_next(seen, entry))
        strings_add(&lines, json_object_iter_key(entry));
    strings_sort(&lines);
    return lines;
}
