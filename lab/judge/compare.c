#include "lab/judge/compare.h"

#include "base/numbers.h"

#include <string.h>

enum side {
    CONTROL,
    TRIAL,
};

struct feed {
    struct comparison *comparison;
    struct sorter *sorter;
    enum side side;
};

/* A number of lines, and the last of them. */
struct lines {
    int64_t count, offset;
};

/* The lines of one epoch that have the same ID and digest. */
struct pile {
    uint64_t digest;
    struct lines samples[2];
    struct lines pads[2], skips[2];
    int64_t late; /* the trial's samples beyond where an unfinished control ended */
};

struct epoch {
    struct comparison *comparison;
    struct tally *tally;
    struct sorter *sorter;
    struct entry first;
    bool complete[2];
    int64_t control_samples;

    struct lines missing;    /* no skip names them */
    int64_t unnamed_missing; /* of those, the ones without an ID */
    int64_t unnamed_wrong;   /* each stands in the place of one that is missing */
    int64_t loose_skips;     /* the trial's, beyond the control's, that name no known sample */
};

int compare_hashes(const void *left, const void *right)
{
    uint64_t first = *(const uint64_t *)left, second = *(const uint64_t *)right;
    return (first > second) - (first < second);
}

void tally_add(struct tally *tally, enum discrepancy kind, int64_t count, int64_t offset)
{
    if (count <= 0)
        return;
    if (tally->found[kind].count == 0 || offset < tally->found[kind].first_offset)
        tally->found[kind].first_offset = offset;
    tally->found[kind].count += count;
}

bool tally_has_discrepancy(const struct tally *tally)
{
    for (int kind = 0; kind < DISCREPANCY_COUNT; kind++) {
        if (tally->found[kind].count)
            return true;
    }
    return false;
}

static void feed_summary(void *context, struct entry *entry)
{
    const struct feed *feed = context;
    entry->side = feed->side;
    sorter_add(feed->sorter, entry);
}

static void feed_line(void *context, const struct ledger_line *line, struct entry *entry)
{
    const struct feed *feed = context;
    struct tally *tally = &feed->comparison->tallies[entry->stream];
    enum depth depth = feed->comparison->depths[entry->stream];
    if (line->verb > LEDGER_SKIP)
        return;
    if (feed->side == TRIAL) {
        if (line->verb == LEDGER_SKIP && tally->first_skip == NO_OFFSET)
            tally->first_skip = line->offset;
        tally->samples_after_skip += line->verb == LEDGER_SAMPLE && tally->first_skip != NO_OFFSET;
        tally->unchecked += line->verb == LEDGER_SAMPLE && depth == DEPTH_NOTHING;
    }
    entry->digest = depth == DEPTH_DIGESTS ? entry->digest : 0;
    entry->id = depth <= DEPTH_IDS ? entry->id : NO_ID;
    if (depth != DEPTH_NOTHING)
        feed_summary(context, entry);
}

static const struct entry *next_of_epoch(const struct epoch *epoch)
{
    const struct entry *next = sorter_peek(epoch->sorter);
    return next && next->stream == epoch->first.stream && next->epoch == epoch->first.epoch ? next
                                                                                            : NULL;
}

static void add_lines(struct lines *sum, struct lines more)
{
    if (more.count > 0)
        *sum = (struct lines){sum->count + more.count, more.offset};
}

/* False if the epoch has no more lines with this ID. */
static bool take_pile(struct epoch *epoch, uint64_t id, struct pile *pile)
{
    const struct entry *next = next_of_epoch(epoch);
    if (!next || next->id != id)
        return false;
    *pile = (struct pile){.digest = next->digest};
    while ((next = next_of_epoch(epoch)) && next->id == id && next->digest == pile->digest) {
        struct entry entry = sorter_take(epoch->sorter);
        struct lines *lines = entry.kind == ENTRY_SAMPLE ? pile->samples
                              : entry.kind == ENTRY_PAD  ? pile->pads
                                                         : pile->skips;
        add_lines(&lines[entry.side], (struct lines){1, entry.offset});
        pile->late += entry.kind == ENTRY_SAMPLE && entry.side == TRIAL &&
                      !epoch->complete[CONTROL] &&
                      entry.position + epoch->loose_skips >= epoch->control_samples;
    }
    return true;
}

static void keep_wrong_digest(struct comparison *comparison, uint64_t digest)
{
    if (comparison->wrong_digest_count < KEPT_WRONG_DIGESTS)
        comparison->wrong_digests[comparison->wrong_digest_count++] = digest;
}

/* Without IDs, a digest is all that names a sample. Skips sort first, so `late` allows for them. */
static void judge_unnamed(struct epoch *epoch)
{
    struct tally *tally = epoch->tally;
    for (struct pile pile; take_pile(epoch, NO_ID, &pile);) {
        int64_t expected = pile.samples[CONTROL].count, got = pile.samples[TRIAL].count;
        int64_t extra = got > expected ? got - expected : 0, beyond = lesser(extra, pile.late);
        epoch->loose_skips += pile.skips[TRIAL].count - pile.skips[CONTROL].count;
        tally->matched += lesser(expected, got);
        tally->unchecked += beyond;
        tally_add(tally, expected ? SAMPLE_DUPLICATED : SAMPLE_WRONG, extra - beyond,
                  pile.samples[TRIAL].offset);
        epoch->unnamed_wrong += expected ? 0 : extra - beyond;
        epoch->unnamed_missing += expected > got ? expected - got : 0;
        add_lines(&epoch->missing, (struct lines){expected - got, pile.samples[CONTROL].offset});
    }
}

static bool was_deleted(const struct comparison *comparison, uint64_t id)
{
    return comparison->deleted_count &&
           bsearch(&id, comparison->deleted, comparison->deleted_count, sizeof id, compare_hashes);
}

static void judge_named(struct epoch *epoch, uint64_t id)
{
    struct pile all = {0};
    struct lines unknown = {0}, unknown_pads = {0};
    int64_t matched = 0;
    for (struct pile pile; take_pile(epoch, id, &pile);) {
        matched += lesser(pile.samples[CONTROL].count, pile.samples[TRIAL].count);
        if (pile.samples[TRIAL].count > pile.samples[CONTROL].count) {
            add_lines(&unknown, pile.samples[TRIAL]);
            all.digest = pile.digest;
        }
        if (!pile.samples[CONTROL].count && !pile.pads[CONTROL].count)
            add_lines(&unknown_pads, pile.pads[TRIAL]);
        for (int side = CONTROL; side <= TRIAL; side++) {
            add_lines(&all.samples[side], pile.samples[side]);
            add_lines(&all.skips[side], pile.skips[side]);
        }
        all.late += pile.late;
    }
    struct tally *tally = epoch->tally;
    int64_t expected = all.samples[CONTROL].count, got = all.samples[TRIAL].count;
    int64_t skips = all.skips[TRIAL].count - all.skips[CONTROL].count;
    if (expected == 0) {
        tally->unchecked += got;
        tally->strays += got - all.late;
        epoch->loose_skips += epoch->unnamed_missing ? skips : 0;
        return;
    }
    int64_t wrong = lesser(expected, got) - matched,
            missing = expected - got - (skips > 0 ? skips : 0);
    tally->matched += matched;
    tally_add(tally, SAMPLE_WRONG, wrong, unknown.offset);
    tally_add(tally, SAMPLE_WRONG, unknown_pads.count, unknown_pads.offset);
    tally_add(tally, SAMPLE_DUPLICATED, got - expected, all.samples[TRIAL].offset);
    if (wrong > 0)
        keep_wrong_digest(epoch->comparison, all.digest);
    if (skips > 0 && got >= expected)
        tally_add(tally, SAMPLE_MISDECLARED, 1, all.skips[TRIAL].offset);
    if (missing > 0 && was_deleted(epoch->comparison, id))
        tally->excused += epoch->complete[TRIAL] ? missing : 0;
    else
        add_lines(&epoch->missing, (struct lines){missing, all.samples[CONTROL].offset});
}

static void judge_epoch(struct epoch *epoch)
{
    const struct entry *next;
    while ((next = next_of_epoch(epoch)) && next->kind == ENTRY_SUMMARY) {
        struct entry summary = sorter_take(epoch->sorter);
        epoch->complete[summary.side] = summary.digest & SUMMARY_COMPLETE;
        if (summary.side == CONTROL)
            epoch->control_samples = summary.position;
    }
    judge_unnamed(epoch);
    while ((next = next_of_epoch(epoch)))
        judge_named(epoch, next->id);
    int64_t accounted = lesser(epoch->unnamed_wrong, epoch->unnamed_missing) +
                        (epoch->loose_skips > 0 ? epoch->loose_skips : 0);
    if (epoch->complete[TRIAL])
        tally_add(epoch->tally, SAMPLE_LOST, epoch->missing.count - accounted,
                  epoch->missing.offset);
}

int compare_ledgers(struct comparison *comparison, const struct account *control,
                    const struct account *trial, struct error *err)
{
    comparison->wrong_digest_count = 0;
    for (size_t i = 0; i < ARRAY_LENGTH(comparison->tallies); i++)
        comparison->tallies[i] = (struct tally){.first_skip = NO_OFFSET};
    AUTO_SORTER struct sorter sorter = {.directory = comparison->directory};
    for (enum side side = CONTROL; side <= TRIAL; side++) {
        struct feed feed = {comparison, &sorter, side};
        account_visit(side == CONTROL ? control : trial, &comparison->names,
                      &(struct account_visitor){feed_line, feed_summary, &feed});
    }
    sorter_sort(&sorter);
    /* An epoch that is missing altogether has no summary to say whether it is complete. */
    for (const struct entry *next; (next = sorter_peek(&sorter));)
        judge_epoch(&(struct epoch){.comparison = comparison,
                                    .tally = &comparison->tallies[next->stream],
                                    .sorter = &sorter,
                                    .first = *next,
                                    .complete = {[TRIAL] = account_claims_all(trial)}});
    return sorter_check(&sorter, err);
}
