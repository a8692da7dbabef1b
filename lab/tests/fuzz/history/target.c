/* A history. Whatever it holds, the judge makes a record of it that can be saved and shown.
 * Parser: faults/history.c lab/judge/judge.c lab/judge/process_findings.c lab/judge/verdict.c */
#include "base/tests/fuzz/fuzz.h"
#include "faults/history.h"
#include "lab/judge/judge.h"
#include "reports/record.h"
#include "reports/render.h"
#include "reports/trial_text.h"

static void show(struct record *record)
{
    AUTO_JSON json_t *json = record_to_json(record);
    AUTO_FREE char *saved = json_dumps(json, JSON_COMPACT);
    REQUIRE(saved);
    AUTO_BOARD struct board board = board_arrange(&(struct records){&record, 1});
    AUTO_TEXT struct text text = {0};
    trial_text_add(&text, record);
    render_terminal(&text, &board, (struct terminal_options){0});
    render_markdown(&text, &board);
    render_junit(&text, &board);
}

bool fuzz_one(const uint8_t *bytes, size_t length)
{
    AUTO_FREE char *path = fuzz_write("history", bytes, length);
    AUTO_SPEC struct spec spec = spec_defaults();
    if (length % 2)
        STRINGS_ADD(&spec.faults, "read:short", "open:stall");
    AUTO_EVIDENCE struct evidence evidence = {
        .spec = &spec, .trial = {.ran = true, .launch.history = history_read(path)}};
    const struct history *history = &evidence.trial.launch.history;
    AUTO_FREE char *unfit = judge_control(&(struct spec){0}, history);
    AUTO_RECORD struct record *record = NULL;
    struct error err;
    REQUIRE(judge(&evidence, &record, &err) == JUDGED && *record->summary);
    REQUIRE(!unfit || record->outcome <= OUTCOME_ERROR);
    REQUIRE(history->ending != END_NONE || record->verdict == VERDICT_INCONCLUSIVE);
    show(record);
    return history->ending != END_NONE;
}
