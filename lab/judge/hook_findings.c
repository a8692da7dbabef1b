/* Findings from our own code inside the subject: what it changed, saw and failed at. */
#include "lab/judge/findings.h"

#include <string.h>

/* Each process and each run may say the same. */
static void add_once(struct record *record, int outcome, const char *text)
{
    for (size_t i = 0; i < record->findings.count; i++) {
        if (strcmp(record->findings.items[i].text, text) == 0)
            return;
    }
    record_add_finding(record, outcome, "%s", text);
}

void findings_of_broken_hooks(const struct execution *execution, struct record *record)
{
    const json_t *failure = account_find_note(&execution->account, "failure");
    if (failure)
        add_once(record, OUTCOME_INCONCLUSIVE, json_get_string(failure, "text"));
    /* Our writers of the ledger print this as they give up. */
    static const char complaint[] = "loaderlab: cannot write the ledger";
    const struct text *output = &execution->output;
    const char *found = memmem(text_get(output), output->length, complaint, strlen(complaint));
    AUTO_FREE char *line = found ? xstrndup(found, strcspn(found, "\n")) : NULL;
    if (line)
        add_once(record, OUTCOME_INCONCLUSIVE, line);
}

void findings_of_harness(const struct execution *execution, struct record *record)
{
    findings_of_broken_hooks(execution, record);
    size_t i;
    const json_t *note;
    json_array_foreach (execution->account.notes, i, note) {
        const char *text = json_get_string(note, "text");
        if (note_is(note, "varied") && !strings_contain(&record->varied, text))
            strings_add(&record->varied, text);
        if (note_is(note, "remark"))
            add_once(record, NO_OUTCOME, text);
    }
}

static bool was_made(const char *variation, const struct account *account)
{
    AUTO_FREE char *name = xstrndup(variation, strcspn(variation, "="));
    size_t i;
    const json_t *note;
    json_array_foreach (account->notes, i, note) {
        if (note_is(note, "varied") && strcmp(json_get_string(note, "name"), name) == 0)
            return true;
    }
    return false;
}

void findings_of_variations(const struct evidence *evidence, struct record *record)
{
    const struct strings *variations = &evidence->spec->variations;
    const struct account *account = &evidence->trial.account;
    bool has_finished = account->succeeded || account->judged_lines;
    for (size_t i = 0; has_finished && i < variations->count; i++) {
        if (was_made(variations->items[i], account) || account_find_note(account, "failure"))
            continue;
        record_add_finding(record, OUTCOME_UNSUPPORTED,
                           "--vary %s found no loader that it could change", variations->items[i]);
        record->skip_kind = SKIP_INAPPLICABLE;
    }
}
