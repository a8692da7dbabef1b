#include "lab/suite/loaders.h"

#include "base/numbers.h"
#include "lab/evidence/passes.h"

#include <inttypes.h>

enum {
    BATCHES_MIN = 4 /* scenarios time their faults by the third */
};

static void add_new(struct strings *list, const char *item)
{
    if (item && !strings_contain(list, item))
        strings_add(list, item);
}

static void take_notes(struct loaders *loaders, const struct account *account)
{
    size_t i, k;
    const json_t *note, *feature;
    json_array_foreach (account->notes, i, note) {
        if (!note_is(note, "loader"))
            continue;
        add_new(&loaders->frameworks, json_get_string(note, "framework"));
        json_array_foreach (json_object_get(note, "features"), k, feature)
            add_new(&loaders->features, json_string_value(feature));
    }
}

static void take_passes(struct loaders *loaders, const struct account *account)
{
    AUTO_PASSES struct passes passes = passes_read(account);
    AUTO_STRINGS struct strings ranks = {0};
    AUTO_STRINGS struct strings ended = {0}; /* the ranks that have had an epoch */
    for (size_t i = 0; i < passes.count; i++) {
        const struct pass *pass = &passes.items[i];
        if (pass->rank != pass->stream)
            add_new(&ranks, pass->rank);
        loaders->epoch_batches = greater(loaders->epoch_batches, (int64_t)pass->batch_count);
        loaders->batch_bytes =
            greater(loaders->batch_bytes, json_get_integer(pass->facts, "batch_bytes"));
        if (pass->end == EPOCH_COMPLETE && pass->trains)
            add_new(&loaders->features, "whole-epochs");
        if (pass->end != EPOCH_OPEN && pass->trains && !pass_is_peek(pass) && pass->batch_count &&
            !strings_contain(&ended, pass->rank)) {
            strings_add(&ended, pass->rank);
            loaders->first_epoch_end =
                greater(loaders->first_epoch_end, pass->batches[pass->batch_count - 1]);
        }
        if (pass_resumes(pass))
            add_new(&loaders->features, "resumes");
        if (strcmp(json_get_string(pass->facts, "covers"), "custom") == 0)
            add_new(&loaders->features, "custom-sampler");
    }
    loaders->ranks = ranks.count;
}

struct loaders loaders_of(const struct execution *run)
{
    const struct history *history = &run->launch.history;
    struct loaders loaders = {0};
    take_notes(&loaders, &run->account);
    take_passes(&loaders, &run->account);
    size_t i;
    const json_t *event;
    json_array_foreach (history->census, i, event) {
        size_t workers = json_array_size(json_object_get(event, "workers"));
        loaders.workers = workers > loaders.workers ? workers : loaders.workers;
    }
    STRINGS_ADD(&loaders.features, history->batches >= BATCHES_MIN ? "ledger" : NULL);
    STRINGS_ADD(&loaders.features, loaders.workers ? "worker-processes" : NULL);
    STRINGS_ADD(&loaders.features, loaders.ranks > 1 ? "ranks" : NULL);
    return loaders;
}

char *loaders_describe(const struct loaders *loaders, const struct execution *run)
{
    struct text text = {0};
    if (run->account.lines == 0)
        return xstrdup("No loader was seen, so its samples cannot be checked.");
    for (size_t i = 0; i < loaders->frameworks.count; i++)
        text_addf(&text, "%s%s", i ? " and " : "Watched through ", loaders->frameworks.items[i]);
    text_add(&text, loaders->frameworks.count ? ": " : "It writes its own ledger: ");
    text_addf(&text, "%" PRId64 " batches, with %zu worker process%s", run->launch.history.batches,
              loaders->workers, loaders->workers == 1 ? "" : "es");
    if (loaders->ranks > 1)
        text_addf(&text, " on each of %zu ranks", loaders->ranks);
    text_add(&text, ".");
    return text_take(&text);
}

void loaders_free(struct loaders *loaders)
{
    strings_free(&loaders->features);
    strings_free(&loaders->frameworks);
}
