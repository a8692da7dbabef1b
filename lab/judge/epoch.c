#include "lab/judge/epoch.h"

#include "base/numbers.h"

const struct entry *epoch_peek(const struct epoch *epoch)
{
    const struct entry *next = sorter_peek(epoch->sorter);
    return next && next->stream == epoch->first.stream && next->epoch == epoch->first.epoch ? next
                                                                                            : NULL;
}

/* An epoch that a run lacks is complete, and empty, if that run claims success; unless it had left
 * this very stream on purpose. */
static enum epoch_end end_of_absent(const struct epoch *epoch, enum side side, bool is_same_stream)
{
    if (!epoch->accounts[side]->succeeded)
        return EPOCH_OPEN;
    return is_same_stream && epoch->summaries[side].end == EPOCH_STOPPED ? EPOCH_STOPPED
                                                                         : EPOCH_COMPLETE;
}

bool epoch_advance(struct epoch *epoch, struct sorter *copy)
{
    const struct entry *next = sorter_peek(epoch->sorter);
    if (!next)
        return false;
    bool is_same_stream = epoch->has_begun && next->stream == epoch->first.stream;
    epoch->earlier_skips =
        is_same_stream ? epoch->earlier_skips + epoch->summaries[TRIAL].skips : 0;
    epoch->has_begun = true;
    epoch->first = *next;
    epoch->tally = &epoch->comparison->tallies[next->stream];
    for (enum side side = CONTROL; side <= TRIAL; side++) {
        epoch->summaries[side] =
            (struct epoch_summary){.end = end_of_absent(epoch, side, is_same_stream)};
        epoch->is_absent[side] = true;
    }
    while ((next = epoch_peek(epoch)) && next->kind == ENTRY_SUMMARY) {
        struct entry summary = sorter_take(epoch->sorter);
        epoch->summaries[summary.side] = summary_of(&summary);
        epoch->is_absent[summary.side] = false;
        if (copy)
            sorter_add(copy, &summary);
    }
    return true;
}

void lines_add_entry(struct lines *lines, const struct entry *entry)
{
    struct lines one = {.count = 1, .offset = entry->offset};
    for (int mark = 0; mark < MARK_COUNT; mark++)
        one.marked[mark] = entry->flags >> mark & 1;
    lines_add(lines, one);
}

void lines_add(struct lines *sum, struct lines more)
{
    if (more.count == 0)
        return;
    sum->offset = sum->count ? lesser(sum->offset, more.offset) : more.offset;
    sum->count += more.count;
    for (int mark = 0; mark < MARK_COUNT; mark++)
        sum->marked[mark] += more.marked[mark];
}

int64_t lines_remove(struct lines *lines, int64_t count)
{
    int64_t removed = greater(lesser(lines->count, count), 0);
    lines->count -= removed;
    for (int mark = 0; mark < MARK_COUNT; mark++)
        lines->marked[mark] = greater(lines->marked[mark] - removed, 0);
    return removed;
}
