/* Ranks take equally many steps, or a collective operation waits for one that has ended. */
#include "lab/judge/inspect/inspector.h"
#include "lab/judge/inspect/rounds.h"

#include <inttypes.h>

static void inspect_round(struct inspector *inspector, const struct round *round)
{
    bool is_whole = true;
    for (size_t i = 0; i < round->count; i++) {
        const struct share *ended = &round->shares[i];
        is_whole &= ended->last->end != EPOCH_OPEN;
        for (size_t k = 0; k < round->count && ended->last->end == EPOCH_COMPLETE; k++) {
            /* One that leaves may have learnt that another has run dry. */
            const struct share *other = &round->shares[k];
            if (other->batches > ended->batches && other->last->end != EPOCH_STOPPED)
                inspector_blame(
                    inspector,
                    "give each rank as many batches, or put the loop inside model.join()",
                    "ranks differ in their number of batches, with no join: in epoch %zu "
                    "%s ends after %" PRId64 ", and %s has %s%" PRId64,
                    round->number, ended->first->stream, ended->batches, other->first->stream,
                    other->last->end == EPOCH_OPEN ? "at least " : "", other->batches);
        }
    }
    if (is_whole)
        inspector_say(inspector, FOUND_SOUND, "its %zu ranks end each epoch together",
                      round->count);
    else
        inspector_say(inspector, FOUND_TOO_LITTLE,
                      "no epoch ended on all ranks: give it less data, or a later --stop-after");
}

void inspect_ranks(struct inspector *inspector)
{
    AUTO_ROUNDS struct rounds rounds = rounds_make(inspector->passes);
    inspector_say(inspector, FOUND_INAPPLICABLE, "only one rank loads its training data");
    for (size_t i = 0; i < rounds.count; i++) {
        if (rounds.items[i].count < 2)
            continue;
        if (account_find_note(&inspector->evidence->trial.account, "join"))
            inspector_say(inspector, FOUND_SOUND,
                          "its ranks may differ in their batches, since they join");
        else
            inspect_round(inspector, &rounds.items[i]);
    }
}
