/* A history. Whatever it holds, the judge makes a record of it that can be saved and shown.
 * Parser: faults/history.c lab/judge/judge.c lab/judge/findings.c */
#include "base/tests/fuzz/fuzz.h"
#include "faults/history.h"
#include "lab/judge/judge.h"
#include "reports/record.h"
#include "reports/render.h"
#include "reports/trial_text.h"

static void show(json_t *record)
{
    AUTO_FREE char *json = json_dumps(record, JSON_COMPACT);
    REQUIRE(json);
    struct error err;
    AUTO_RECORD struct record *typed = record_from_json(record, "it", &err);
    if (!typed)
        return;
    AUTO_BOARD struct board board = board_arrange(&(struct records){&typed, 1});
    AUTO_TEXT struct text text = {0};
    trial_text_add(&text, typed);
    render_terminal(&text, &board, false);
    render_markdown(&text, &board);
    render_junit(&text, &board);
}

bool fuzz_one(const uint8_t *bytes, size_t length)
{
    AUTO_FREE char *path = fuzz_write("history", bytes, length);
    AUTO_JSON json_t *history = history_read(path);
    AUTO_FREE char *unfit = judge_control(history);
    AUTO_JSON json_t *record = json_record_new();
    json_object_set_new(record, "verdict", json_string("fail"));
    if (length % 2)
        json_object_set_new(record, "faults",
                            json_pack("[{ss sb} {ss sb}]", "spec", "read:short", "fired", false,
                                      "spec", "open:stall", "fired", false));
    static const char *const checks[] = {"nothing", "unique", "digests"};
    const struct audit audit = {
        .census = {.succeeded = judge_claims_success(history), .lines = 9, .delivered = 8},
        .checked = checks[length % ARRAY_LENGTH(checks)]};
    judge_trial(history, &audit, record);

    int outcome = index_of(outcome_names, json_get_string(record, "outcome"));
    REQUIRE(outcome >= 0 && json_is_string(json_object_get(record, "summary")));
    REQUIRE(!unfit || outcome <= OUTCOME_ERROR);
    REQUIRE(history_first(history, "end") || outcome == OUTCOME_INCONCLUSIVE);
    show(record);
    return history_first(history, "end");
}
