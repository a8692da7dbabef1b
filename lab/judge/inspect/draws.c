/* Workers and epochs of the training each draw random numbers of their own. A watch notes the state
 * in which each worker finds the generators that shape its samples (python/loaderlab/_draws.py). */
#include "lab/judge/inspect/inspector.h"

#include <inttypes.h>

#define REMEDY                                                                                    \
    "draw from the global generators of PyTorch, NumPy or Python, which each worker seeds anew; " \
    "or "                                                                                         \
    "seed yours in worker_init_fn, from torch.initial_seed() and nothing fixed"

/* For each pass, its notes of draws. */
static json_t *sort_notes(const struct inspector *inspector)
{
    const struct passes *passes = inspector->passes;
    json_t *by_pass = json_array(), *note;
    for (size_t i = 0; i < passes->count; i++)
        json_array_append_new(by_pass, json_array());
    size_t i;
    json_array_foreach (inspector->evidence->trial.account.notes, i, note) {
        const struct pass *pass = note_is(note, "draws") ? pass_of_note(passes, note) : NULL;
        if (pass)
            json_array_append(json_array_get(by_pass, (size_t)(pass - passes->items)), note);
    }
    return by_pass;
}

/* The name of a generator that both notes have in one state, or NULL. */
static const char *find_shared_state(const json_t *first, const json_t *second)
{
    const char *name;
    json_t *state;
    json_object_foreach (json_object_get(first, "states"), name, state) {
        if (json_equal(state, json_object_get(json_object_get(second, "states"), name)))
            return name;
    }
    return NULL;
}

static void compare_notes(struct inspector *inspector, const struct pass *pass, const json_t *these,
                          const json_t *those)
{
    for (size_t i = 0; i < json_array_size(these); i++) {
        for (size_t k = 0; k < json_array_size(those); k++) {
            const json_t *one = json_array_get(these, i), *other = json_array_get(those, k);
            int64_t worker = json_get_integer(one, "worker"),
                    other_worker = json_get_integer(other, "worker");
            const char *name = find_shared_state(one, other);
            if (name && these == those && worker != other_worker)
                inspector_blame(inspector, REMEDY,
                                "workers %" PRId64 " and %" PRId64
                                " of %s draw the same random numbers from %s",
                                worker, other_worker, pass->stream, name);
            bool has_one_seed =
                json_equal(json_object_get(one, "seed"), json_object_get(other, "seed"));
            if (name && these != those)
                inspector_blame(inspector, has_one_seed ? REMEDY_FOR_ONE_SEED : REMEDY,
                                "two epochs of %s draw the same random numbers from %s",
                                pass->stream, name);
        }
    }
}

enum likeness {
    UNRELATED, /* they share no ID */
    ALIKE,
    DIFFERENT,
};

static enum likeness compare_epochs(const struct pass *first, const struct pass *second)
{
    enum likeness found = UNRELATED;
    for (size_t i = 0; i < first->sample_count && i < PASS_HEAD; i++) {
        const struct pass_sample *one = &first->samples[i];
        for (size_t k = 0; k < second->sample_count; k++) {
            const struct pass_sample *other = &second->samples[k];
            if (one->id != other->id || (one->id == NO_ID && k != i))
                continue;
            if (one->digest != other->digest)
                return DIFFERENT;
            found = ALIKE;
        }
    }
    return found;
}

/* Whether any later epoch of that stream differs from its first. */
static enum likeness compare_all_epochs(const struct passes *passes, const struct pass *first)
{
    enum likeness found = UNRELATED;
    for (const struct pass *next = first; (next = pass_successor(passes, next));) {
        enum likeness likeness = compare_epochs(first, next);
        found = likeness > found ? likeness : found;
    }
    return found;
}

/* A dataset that seeds each sample by its epoch goes wrong if its workers never learn of the next.
 */
static void inspect_persistent(struct inspector *inspector, const struct pass *first)
{
    const struct execution *fresh = &inspector->evidence->fresh_workers;
    if (!json_get_bool(first->facts, "persistent") ||
        compare_all_epochs(inspector->passes, first) != ALIKE)
        return;
    if (!fresh->ran) {
        inspector_say(inspector, FOUND_NEED_OF_FRESH_WORKERS, "its epochs are alike");
        return;
    }
    AUTO_PASSES struct passes others = passes_read(&fresh->account);
    for (size_t i = 0; i < others.count; i++) {
        const struct pass *other = &others.items[i];
        if (strcmp(other->stream, first->stream) != 0 || !pass_leads(&others, other))
            continue;
        if (compare_all_epochs(&others, other) == DIFFERENT)
            inspector_blame(
                inspector,
                is_persistent_stream(first)
                    ? REMEDY_FOR_PERSISTENT_STREAM
                    : "persistent workers keep the dataset as it was at their start: hold the "
                      "epoch in shared memory, or turn persistent_workers off",
                "all epochs of %s have the same samples, which differ once its workers do not "
                "persist",
                first->stream);
    }
}

void inspect_draws(struct inspector *inspector)
{
    const struct passes *passes = inspector->passes;
    AUTO_JSON json_t *by_pass = sort_notes(inspector);
    inspector_say(inspector, FOUND_INAPPLICABLE,
                  "only a PyTorch dataset with indices shows what each sample draws");
    for (size_t i = 0; i < passes->count; i++) {
        const struct pass *pass = &passes->items[i], *next = pass_successor(passes, pass);
        const json_t *notes = json_array_get(by_pass, i);
        if (!pass->trains || pass_is_peek(pass))
            continue;
        compare_notes(inspector, pass, notes, notes);
        if (next)
            compare_notes(inspector, pass, notes,
                          json_array_get(by_pass, (size_t)(next - passes->items)));
        if (pass_leads(passes, pass))
            inspect_persistent(inspector, pass);
        if (json_array_size(notes))
            inspector_say(inspector, FOUND_SOUND,
                          "no worker of %s repeats the random draws of another%s", pass->stream,
                          next ? ", or of an earlier epoch" : " in its one epoch");
    }
}
