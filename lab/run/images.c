#include "lab/run/images.h"

#include "lab/run/thumbnail_note.h"

static bool have_same(const json_t *first, const json_t *second, const char *member)
{
    return strcmp(json_get_string(first, member), json_get_string(second, member)) == 0;
}

/* One of the same field as `like`, which may be NULL. */
static const json_t *find_note(const struct account *account, const char *digest,
                               const json_t *like)
{
    size_t i;
    const json_t *note;
    json_array_foreach (account->notes, i, note) {
        if (thumbnail_note_is_of(note, digest) && (!like || have_same(note, like, "field")))
            return note;
    }
    return NULL;
}

struct distance {
    const char *digest;
    int64_t batches;
};

static void count_batches(void *context, const struct ledger_line *line, struct entry *entry)
{
    (void)entry;
    struct distance *distance = context;
    if (distance->digest && line->verb <= LEDGER_PAD && strcmp(line->detail, distance->digest) == 0)
        distance->digest = NULL;
    distance->batches += distance->digest && line->verb == LEDGER_BATCH;
}

/* Why no control could show it; or NULL. */
static const char *run_control(const struct evidence *evidence, const char *digest,
                               struct place *place, struct execution *control)
{
    if (!digest)
        return "nothing tells which of the control's samples it stands for";
    /* Only a sandbox keeps a control's writes from lasting. */
    if (evidence->spec->sandbox.writable.count && evidence->trial.launch.backend == BACKEND_NONE)
        return "that takes one more run, which would change what is in --writable";
    struct distance distance = {digest, 0};
    CLEANUP(stream_names_free) struct stream_names names = {0};
    account_visit(&evidence->controls[CONTROL_FIRST].account, &names,
                  &(struct account_visitor){count_batches, NULL, &distance, NULL});
    /* With room for ranks that take their turns in another order. */
    struct spec spec = *evidence->spec;
    spec.stop_after =
        (struct stop_after){.batches = 2 * distance.batches + 2 + 4 * (int64_t)names.count};
    struct error only_a_gap;
    if (execution_run(&spec, &(struct purpose){.is_control = true, .thumbnail_of = digest}, place,
                      control, &only_a_gap) < 0)
        return "the control could not be run again to show it";
    return find_note(&control->account, digest, NULL)
               ? NULL
               : "the control was run again to show it, and gave no image with the same digest";
}

/* Of a sample with several images, the first that is not the control's. */
static const json_t *choose_image(const struct account *trial, const struct account *control,
                                  const struct record_wrong_image *image)
{
    size_t i;
    const json_t *note;
    json_array_foreach (trial->notes, i, note) {
        const json_t *right = thumbnail_note_is_of(note, image->digest) && image->control_digest
                                  ? find_note(control, image->control_digest, note)
                                  : NULL;
        if (right && !have_same(note, right, "part"))
            return note;
    }
    return find_note(trial, image->digest, NULL);
}

void images_add(const struct evidence *evidence, struct place *place, struct record *record)
{
    struct record_wrong_image *image = &record->wrong_image;
    const struct account *trial = &evidence->trial.account;
    image->present = image->present && spec_shows_images(evidence->spec) &&
                     find_note(trial, image->digest, NULL);
    if (!image->present)
        return;
    CLEANUP(execution_free) struct execution control = {0};
    const char *gap = run_control(evidence, image->control_digest, place, &control);
    const json_t *wrong = choose_image(trial, &control.account, image);
    const json_t *right = gap ? NULL : find_note(&control.account, image->control_digest, wrong);
    if (*json_get_string(wrong, "field"))
        record_set_text(&image->field, "%.200s", json_get_string(wrong, "field"));
    /* On one scale, or an image that is only too dark would look right. */
    thumbnail_note_draw(&image->trial, wrong,
                        right && have_same(wrong, right, "array") ? right : wrong);
    if (!right) {
        record_set_text(&image->no_control, "%s", gap ? gap : "it has no image in that field");
        return;
    }
    thumbnail_note_draw(&image->control, right, right);
    image->differs = have_same(wrong, right, "part") ? ANSWER_NO : ANSWER_YES;
}
