/* A ledger. No sample of it is odd beside itself, the one with digest "d" is asked for by its row,
 * and each well-formed note of that one gives a PNG.
 * Parser: faults/thumbnails.c lab/run/thumbnail_note.c */
#include "base/tests/fuzz/fuzz.h"
#include "faults/thumbnails.h"
#include "lab/evidence/account.h"
#include "lab/run/thumbnail_note.h"

#include <string.h>

struct choices {
    struct thumbnail_choice odd, named;
    int rows, row; /* of this batch; the latter is that of the first "d" */
};

static void see(void *context, const struct ledger_line *line, struct entry *entry)
{
    (void)entry;
    struct choices *choices = context;
    thumbnails_see(&choices->odd, line);
    thumbnails_see(&choices->named, line);
    choices->rows += line->verb <= LEDGER_PAD;
    if (line->verb <= LEDGER_PAD && !choices->row && strcmp(line->detail, "d") == 0)
        choices->row = choices->rows;
    if (line->verb != LEDGER_BATCH)
        return;
    bool has_room = choices->named.asked_count < THUMBNAILS_MAX;
    thumbnails_end_batch(&choices->odd, 1);
    thumbnails_end_batch(&choices->named, 1);
    REQUIRE(thumbnails_take_row(&choices->odd, 1) == 0);
    REQUIRE(thumbnails_take_row(&choices->named, 1) == (has_room ? choices->row : 0));
    choices->rows = choices->row = 0;
}

static void check_choices(const struct account *account)
{
    AUTO_STRINGS struct strings odd = {0}, named = {0};
    thumbnails_wish_for_odd(&odd, account->path, account->bytes);
    thumbnails_wish_for(&named, "d");
    struct choices choices = {0};
    thumbnails_start(&choices.odd, &odd);
    thumbnails_start(&choices.named, &named);
    CLEANUP(stream_names_free) struct stream_names names = {0};
    account_visit(account, &names, &(struct account_visitor){see, NULL, &choices, NULL});
}

bool fuzz_one(const uint8_t *bytes, size_t length)
{
    AUTO_FREE char *path = fuzz_write("ledger", bytes, length);
    struct account account = {.path = path, .bytes = (int64_t)length};
    account_count(&account);
    check_choices(&account);
    const json_t *note, *first = NULL;
    size_t i;
    json_array_foreach (account.notes, i, note) {
        if (!thumbnail_note_is_of(note, "d"))
            continue;
        first = first ? first : note;
        AUTO_RECORD struct record *record = record_new();
        struct record_thumbnail *picture = &record->wrong_image.trial;
        thumbnail_note_draw(picture, note, first);
        REQUIRE(picture->present && starts_with(picture->png, "iVBORw0KGgo"));
    }
    account_free(&account);
    return first;
}
