#include "lab/judge/compare.h"

#include "base/numbers.h"
#include "lab/evidence/digest.h"
#include "lab/judge/epoch.h"
#include "lab/judge/streams.h"

struct feed {
    struct comparison *comparison;
    struct sorter *sorter;
    enum side side;
};

/* The lines of one epoch that have the same ID and, as take_group gives them, the same digest. */
struct group {
    uint64_t digests[2];
    struct lines samples[2], pads[2], skips[2];
    int64_t positions[2], line_numbers[2]; /* sums, over the samples */
};

void tally_add(struct tally *tally, enum discrepancy kind, struct evidence_lines lines)
{
    struct evidence_lines *found = &tally->found[kind];
    if (lines.count <= 0)
        return;
    int64_t count = found->count + lines.count;
    if (found->count == 0 || lines.offset < found->offset)
        *found = lines;
    found->count = count;
}

bool tally_has_discrepancy(const struct tally *tally)
{
    for (int kind = 0; kind < DISCREPANCY_COUNT; kind++) {
        if (tally->found[kind].count)
            return true;
    }
    return false;
}

bool tally_has_doubt(const struct tally *tally)
{
    return tally->unverified || tally->overdue || tally->forgone;
}

static void feed_summary(void *context, struct entry *entry)
{
    const struct feed *feed = context;
    entry->side = feed->side;
    if (feed->comparison->terms[entry->stream].depth != DEPTH_NOTHING)
        sorter_add(feed->sorter, entry);
}

static void feed_line(void *context, const struct ledger_line *line, struct entry *entry)
{
    const struct feed *feed = context;
    struct comparison *comparison = feed->comparison;
    struct tally *tally = &comparison->tallies[entry->stream];
    const struct terms *terms = &comparison->terms[entry->stream];
    tally->shares_draws |= ledger_trait(line, LEDGER_SHARES_DRAWS) != NULL;
    tally->reorders |= ledger_trait(line, LEDGER_REORDERS) != NULL;
    tally->is_indexed |= ledger_trait(line, LEDGER_INDICES) != NULL;
    if (line->verb > LEDGER_SKIP)
        return;
    if (feed->side == TRIAL && line->verb == LEDGER_SAMPLE) {
        tally->delivered++;
        tally->unchecked += terms->depth == DEPTH_NOTHING;
    }
    if (line->verb != LEDGER_SKIP && terms->depth <= DEPTH_FIELDS) {
        entry->digest = digest_hash(line->detail, terms->ignored_fields);
        comparison->most_fields =
            (int)greater(comparison->most_fields, digest_count_fields(line->detail));
    }
    entry->id = terms->depth <= DEPTH_IDS ? entry->id : NO_ID;
    feed_summary(context, entry);
}

static uint8_t marks_of(const struct epoch *epoch, const struct entry *entry)
{
    const struct account *trial = epoch->accounts[TRIAL];
    const struct epoch_summary *summaries = epoch->summaries;
    if (entry->side == CONTROL)
        return (uint8_t)((entry->position < summaries[TRIAL].judged) << MARK_DUE |
                         (entry->line <= trial->judged_lines / 2) << MARK_LONG_DUE);
    return (uint8_t)(account_judges(trial, entry) << MARK_DUE |
                     (entry->position + summaries[TRIAL].skips < summaries[CONTROL].samples)
                         << MARK_COVERED);
}

/* False if the epoch has no more lines with this ID. */
static bool take_group(struct epoch *epoch, uint64_t id, struct group *group)
{
    const struct entry *next = epoch_peek(epoch);
    if (!next || next->id != id)
        return false;
    *group = (struct group){.digests = {next->digest, next->digest}};
    while ((next = epoch_peek(epoch)) && next->id == id && next->digest == group->digests[0]) {
        struct entry entry = sorter_take(epoch->sorter);
        entry.flags = marks_of(epoch, &entry);
        struct lines *lines = entry.kind == ENTRY_SAMPLE ? group->samples
                              : entry.kind == ENTRY_PAD  ? group->pads
                                                         : group->skips;
        lines_add_entry(&lines[entry.side], &entry);
        group->positions[entry.side] += entry.kind == ENTRY_SAMPLE ? entry.position : 0;
        group->line_numbers[entry.side] += entry.kind == ENTRY_SAMPLE ? entry.line : 0;
    }
    return true;
}

/* Takes out the samples that both sides have, and the pads that the control vouches for. */
static void cancel_equals(struct tally *tally, struct group *group)
{
    struct lines *samples = group->samples;
    if (samples[CONTROL].count || group->pads[CONTROL].count)
        group->pads[TRIAL] = (struct lines){0};
    if (samples[CONTROL].count == samples[TRIAL].count) {
        tally->is_reordered |= group->positions[CONTROL] != group->positions[TRIAL];
        tally->is_displaced |= group->line_numbers[CONTROL] != group->line_numbers[TRIAL];
    }
    tally->matched +=
        lines_remove(&samples[TRIAL], lines_remove(&samples[CONTROL], samples[TRIAL].count));
}

static void leave_over(const struct epoch *epoch, struct sorter *leftovers, struct entry entry,
                       const struct lines *lines)
{
    entry.stream = epoch->first.stream;
    entry.epoch = epoch->first.epoch;
    entry.offset = lines->offset;
    for (int64_t i = 0; i < lines->count; i++) {
        struct entry one = entry;
        for (int mark = 0; mark < MARK_COUNT; mark++)
            one.flags |= (i < lines->marked[mark]) << mark;
        sorter_add(leftovers, &one);
    }
}

/* `flags` are for the trial's samples, and FLAG_NAMED for all. */
static void leave_group_over(const struct epoch *epoch, struct sorter *leftovers,
                             const struct group *group, uint8_t flags)
{
    for (enum side side = CONTROL; side <= TRIAL; side++)
        leave_over(epoch, leftovers,
                   (struct entry){.kind = ENTRY_SAMPLE,
                                  .side = side,
                                  .digest = group->digests[side],
                                  .flags = side == TRIAL ? flags : flags & FLAG_NAMED},
                   &group->samples[side]);
    leave_over(epoch, leftovers,
               (struct entry){.kind = ENTRY_SKIP, .side = TRIAL, .flags = flags & FLAG_NAMED},
               &group->skips[TRIAL]);
    epoch->tally->unverified += group->pads[TRIAL].marked[MARK_DUE];
}

/* Without IDs, a digest is all that names a sample. */
static void pair_unnamed(struct epoch *epoch, struct sorter *leftovers)
{
    for (struct group group; take_group(epoch, NO_ID, &group);) {
        bool is_known = group.samples[CONTROL].count;
        cancel_equals(epoch->tally, &group);
        lines_remove(&group.skips[TRIAL], group.skips[CONTROL].count);
        leave_group_over(epoch, leftovers, &group, is_known ? FLAG_REPEAT : 0);
    }
}

/* The samples of an epoch whose IDs have other digests in the control. */
struct changed {
    struct tally tally;
    uint64_t sums[2]; /* of their digests */
};

static void pair_named(struct epoch *epoch, uint64_t id, struct changed *changed,
                       struct sorter *leftovers)
{
    struct tally *tally = epoch->tally;
    struct group all = {0};
    int64_t expected = 0, got = 0, control_pads = 0;
    for (struct group group; take_group(epoch, id, &group);) {
        expected += group.samples[CONTROL].count;
        got += group.samples[TRIAL].count;
        control_pads += group.pads[CONTROL].count;
        cancel_equals(tally, &group);
        for (enum side side = CONTROL; side <= TRIAL; side++) {
            all.digests[side] = group.samples[side].count ? group.digests[side] : all.digests[side];
            lines_add(&all.samples[side], group.samples[side]);
            lines_add(&all.skips[side], group.skips[side]);
        }
        lines_add(&all.pads[TRIAL], group.pads[TRIAL]);
    }
    struct lines *missing = &all.samples[CONTROL], *surplus = &all.samples[TRIAL];
    struct lines *skips = &all.skips[TRIAL], *pads = &all.pads[TRIAL];
    int64_t wrong = lines_remove(surplus, lines_remove(missing, surplus->count));
    tally_add(&changed->tally, SAMPLE_WRONG,
              (struct evidence_lines){wrong, surplus->offset, missing->offset});
    for (enum side side = CONTROL; side <= TRIAL; side++)
        changed->sums[side] += (uint64_t)wrong * all.digests[side];
    if (expected || control_pads)
        tally_add(tally, SAMPLE_WRONG,
                  (struct evidence_lines){lines_remove(pads, INT64_MAX), pads->offset, -1});
    lines_remove(skips, all.skips[CONTROL].count);
    if (skips->count && got && got >= expected)
        tally_add(tally, SAMPLE_MISDECLARED, (struct evidence_lines){1, skips->offset, -1});
    lines_remove(missing, skips->count);
    if (expected)
        *skips = (struct lines){0};
    leave_group_over(epoch, leftovers, &all, FLAG_NAMED | (expected ? FLAG_REPEAT : 0));
}

static void pair_all_named(struct epoch *epoch, struct sorter *leftovers)
{
    struct changed changed = {0};
    for (const struct entry *next; (next = epoch_peek(epoch));)
        pair_named(epoch, next->id, &changed, leftovers);
    /* Where IDs go by places in a batch, whole samples that have changed places are still right. */
    if (epoch->tally->reorders && changed.sums[CONTROL] == changed.sums[TRIAL])
        epoch->tally->matched += changed.tally.found[SAMPLE_WRONG].count;
    else
        tally_add(epoch->tally, SAMPLE_WRONG, changed.tally.found[SAMPLE_WRONG]);
}

int compare_ledgers(struct comparison *comparison, const struct account *control,
                    const struct account *trial, struct error *err)
{
    memset(comparison->tallies, 0, sizeof comparison->tallies);
    AUTO_SORTER struct sorter sorter = {.directory = comparison->directory};
    AUTO_SORTER struct sorter leftovers = {.directory = comparison->directory};
    AUTO_JSON json_t *aliases = streams_match(control, trial);
    struct feed feeds[] = {{comparison, &sorter, CONTROL}, {comparison, &sorter, TRIAL}};
    account_visit(control, &comparison->names,
                  &(struct account_visitor){feed_line, feed_summary, &feeds[CONTROL], NULL});
    comparison->passed_over =
        account_visit(trial, &comparison->names,
                      &(struct account_visitor){feed_line, feed_summary, &feeds[TRIAL], aliases});
    for (int stream = 0; stream < comparison->names.count; stream++)
        comparison->tallies[stream].shares_draws |= control->is_pinned;
    sorter_sort(&sorter);
    struct epoch epoch = {{control, trial}, comparison, .sorter = &sorter};
    while (epoch_advance(&epoch, &leftovers)) {
        pair_unnamed(&epoch, &leftovers);
        pair_all_named(&epoch, &leftovers);
    }
    sorter_sort(&leftovers);
    epoch = (struct epoch){{control, trial}, comparison, .sorter = &leftovers};
    while (epoch_advance(&epoch, NULL))
        leftovers_judge(&epoch);
    return sorter_check(&sorter, err) < 0 ? -1 : sorter_check(&leftovers, err);
}
