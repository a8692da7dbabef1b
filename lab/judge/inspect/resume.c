/* A loader that the script takes back to a saved state goes on from there. */
#include "lab/judge/inspect/inspector.h"
#include "lab/judge/inspect/rounds.h"

void inspect_resume(struct inspector *inspector)
{
    AUTO_ROUNDS struct rounds rounds = rounds_make(inspector->passes);
    inspector_say(inspector, FOUND_INAPPLICABLE,
                  "no loader goes on from a state that this run saved");
    for (size_t i = 0; i < rounds.count; i++) {
        for (size_t k = 0; k < rounds.items[i].count; k++) {
            const struct share *share = &rounds.items[i].shares[k];
            if (share->replayed)
                inspector_blame(
                    inspector,
                    "save all of the dataset's state, or try another release of its library",
                    "%s goes on from a saved state, and repeats %zu samples from before it",
                    share->last->stream, share->replayed);
            else if (share->maybe_replayed)
                inspector_say(inspector, FOUND_DOUBT,
                              "%s goes on from a saved state, and %zu samples equal earlier ones, "
                              "as others do anyway: try it on distinct samples",
                              share->last->stream, share->maybe_replayed);
            else if (share->first != share->last)
                inspector_say(inspector, FOUND_SOUND,
                              "%s goes on from a saved state without a repeat",
                              share->last->stream);
        }
    }
}
