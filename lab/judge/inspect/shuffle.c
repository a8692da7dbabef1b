/* A loader that shuffles gives each epoch of the training another order. */
#include "lab/judge/inspect/inspector.h"

#include "base/numbers.h"
#include "lab/evidence/digest.h"

/* With fewer, two orders might be alike by chance. */
enum {
    TELLING_SAMPLES = 12,
    TELLING_CHANGES = 20,
};

/* Without IDs, augmentation hides the order, unless some field such as the label keeps it. */
static bool field_has_one_order(const struct pass *first, const struct pass *second,
                                unsigned ignored)
{
    int changes = 0;
    uint64_t last = 0;
    for (size_t i = 0; i < first->head.count && i < second->head.count; i++) {
        uint64_t hash = digest_hash(first->head.items[i], ignored);
        if (hash != digest_hash(second->head.items[i], ignored))
            return false;
        changes += i > 0 && hash != last;
        last = hash;
    }
    return changes >= TELLING_CHANGES;
}

static bool have_one_order(const struct pass *first, const struct pass *second)
{
    size_t common = (size_t)lesser((int64_t)first->sample_count, (int64_t)second->sample_count);
    size_t alike = 0, changes = 0;
    for (size_t i = 0; i < common; i++) {
        const struct pass_sample *one = &first->samples[i], *other = &second->samples[i];
        alike += one->id == other->id && (one->id != NO_ID || one->digest == other->digest);
        changes += i > 0 && (one->id != one[-1].id || one->digest != one[-1].digest);
    }
    if (alike == common || first->samples[0].id != NO_ID)
        return alike == common && changes + 1 >= TELLING_SAMPLES;
    for (int field = 0; field < digest_count_fields(first->head.items[0]); field++) {
        if (field_has_one_order(first, second, ~(1U << field)))
            return true;
    }
    return false;
}

static void inspect_loader(struct inspector *inspector, const struct pass *first)
{
    size_t epochs = 1, repeats = 0;
    for (const struct pass *next = first; (next = pass_successor(inspector->passes, next));) {
        if (first->sample_count < TELLING_SAMPLES || next->sample_count < TELLING_SAMPLES)
            continue;
        epochs++;
        repeats += have_one_order(first, next);
    }
    if (epochs == 1)
        inspector_say(inspector, FOUND_TOO_LITTLE,
                      "it takes two epochs of 12 samples to compare their orders: let it train "
                      "longer, and not by itertools.cycle, which replays the first");
    else if (repeats + 1 < epochs)
        inspector_say(inspector, FOUND_SOUND, "the order of %s changes between its %zu epochs",
                      first->stream, epochs);
    else
        inspector_blame(
            inspector,
            is_persistent_stream(first) ? REMEDY_FOR_PERSISTENT_STREAM : REMEDY_FOR_ONE_SEED,
            "%s shuffles, yet all of its %zu epochs have one order", first->stream, epochs);
}

void inspect_shuffle(struct inspector *inspector)
{
    const struct passes *passes = inspector->passes;
    inspector_say(inspector, FOUND_INAPPLICABLE, "no loader of its training is known to shuffle");
    for (size_t i = 0; i < passes->count; i++) {
        const struct pass *pass = &passes->items[i];
        if (pass->trains && pass->shuffles && pass_leads(passes, pass))
            inspect_loader(inspector, pass);
    }
}
