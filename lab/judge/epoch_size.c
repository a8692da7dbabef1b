#include "lab/judge/epoch_size.h"

#include "lab/judge/inspect/rounds.h"

#include <string.h>

enum {
    /* The judge's memory is bounded, and passes are held in it. */
    LINES_MAX = 250000
};

struct size {
    int64_t delivered, with_skipped;
};

struct witnesses {
    struct size size;
    int64_t least; /* that a control delivered */
    int count;
    bool disagree;
};

/* False if the round was cut short. */
static bool measure(const struct round *round, struct size *size)
{
    *size = (struct size){0};
    for (const struct share *share = round->shares; share < round->shares + round->count; share++) {
        if (share->last->end != EPOCH_COMPLETE || share->lacks_start)
            return false;
        samples_sort(share->samples, share->sample_count);
        for (size_t i = 0; i < share->sample_count; i++) {
            const struct pass_sample *sample = &share->samples[i];
            bool is_new = i == 0 || sample->id == NO_ID || sample->id != sample[-1].id;
            size->with_skipped += is_new;
            size->delivered += is_new && sample->verb == LEDGER_SAMPLE;
        }
    }
    return true;
}

static void hear(const struct execution *execution, bool is_control, struct witnesses *witnesses)
{
    if (!execution->ran || execution->account.lines > LINES_MAX)
        return;
    AUTO_PASSES struct passes passes = passes_read(&execution->account);
    AUTO_ROUNDS struct rounds rounds = rounds_make(&passes);
    for (const struct round *round = rounds.items; round < rounds.items + rounds.count; round++) {
        struct size size;
        /* A rank that is behind may not have begun the last round. */
        if (strcmp(round->shares->first->kind, rounds.items->shares->first->kind) != 0 ||
            round->count != rounds.items->count || !measure(round, &size))
            continue;
        if (witnesses->count++ == 0)
            witnesses->size = size;
        if (is_control && (witnesses->count == 1 || size.delivered < witnesses->least))
            witnesses->least = size.delivered;
        /* A trial's faults may have made it skip some. */
        witnesses->disagree |= size.with_skipped != witnesses->size.with_skipped ||
                               (is_control && size.delivered != witnesses->size.delivered);
    }
}

void epoch_size_find(const struct evidence *evidence, bool is_sound, struct record_samples *samples)
{
    struct witnesses witnesses = {0};
    for (int kind = 0; kind < CONTROL_KINDS; kind++)
        hear(&evidence->controls[kind], true, &witnesses);
    if (witnesses.count == 1 && is_sound && !evidence->trial.launch.history.restart_count)
        hear(&evidence->trial, false, &witnesses);
    if (witnesses.count > 1 && witnesses.disagree)
        samples->least_per_epoch = witnesses.least;
    else if (witnesses.count > 1)
        samples->per_epoch = witnesses.size.delivered;
}
