/* What an audit's measurements mean. python/loaderlab/_audit makes them, a note for each check. */
#include "lab/judge/inspect/inspect.h"

static const struct meaning {
    const char *found;
    int outcome;
    enum skip_kind skip_kind;
} meanings[] = {
    {.found = "sound", .outcome = NO_OUTCOME},
    {.found = "inapplicable", .outcome = OUTCOME_UNSUPPORTED, .skip_kind = SKIP_INAPPLICABLE},
    {.found = "obstacle", .outcome = OUTCOME_UNSUPPORTED, .skip_kind = SKIP_OBSTACLE},
    {.found = "doubt", .outcome = OUTCOME_INCONCLUSIVE},
    {.found = "samples", .outcome = OUTCOME_CORRUPT},
    {.found = "order", .outcome = OUTCOME_CORRUPT},
    {.found = "uneven", .outcome = OUTCOME_CORRUPT},
    {.found = "error", .outcome = OUTCOME_ERROR},
    {.found = "hang", .outcome = OUTCOME_HANG},
    {.found = "crash", .outcome = OUTCOME_CRASH},
    {.found = "leak", .outcome = OUTCOME_LEAK},
};

const json_t *audit_find_note(const struct account *account, const char *kind, const char *check)
{
    size_t i;
    const json_t *note;
    json_array_foreach (account->notes, i, note) {
        if (note_is(note, kind) && strcmp(json_get_string(note, "check"), check) == 0)
            return note;
    }
    return NULL;
}

static const struct meaning *meaning_of(const json_t *note)
{
    for (size_t i = 0; i < ARRAY_LENGTH(meanings); i++) {
        if (strcmp(meanings[i].found, json_get_string(note, "found")) == 0)
            return &meanings[i];
    }
    return NULL;
}

static void describe(const json_t *note, struct record *record)
{
    record->samples = (struct record_samples){.delivered = json_get_integer(note, "compared"),
                                              .lost = json_get_integer(note, "lost"),
                                              .duplicated = json_get_integer(note, "repeated"),
                                              .extra = json_get_integer(note, "extra")};
    AUTO_TEXT struct text output = {0};
    text_add(&output, json_get_string(note, "output"));
    record_set_output(record, &output);
    size_t i;
    const json_t *remark;
    json_array_foreach (json_object_get(note, "remarks"), i, remark) {
        if (json_is_string(remark))
            record_add_finding(record, NO_OUTCOME, "%s", json_string_value(remark));
    }
}

void inspect_audit(const struct evidence *evidence, struct record *record)
{
    const json_t *note = audit_find_note(&evidence->trial.account, "audit", evidence->spec->audit);
    const struct meaning *meaning = meaning_of(note);
    if (!meaning) {
        record_add_finding(record, OUTCOME_INCONCLUSIVE,
                           "the audit ended before this check did; its output may say why");
        return;
    }
    const char *text = json_get_string(note, "text");
    record_add_finding(record, meaning->outcome, "%s", text);
    record_set_text(&record->summary, "%s", text);
    record->skip_kind = meaning->skip_kind;
    if (meaning->outcome != OUTCOME_UNSUPPORTED)
        record->checked = CHECKED_INSPECTED;
    describe(note, record);
}
