/* One epoch of one stream, as both passes of a comparison walk through their sorted entries. */
#pragma once

#include "lab/judge/compare.h"

enum side {
    CONTROL,
    TRIAL,
};

/* What may be true of a sample. */
enum mark {
    MARK_DUE,      /* control: the trial has had as many of its epoch. Trial: it is to be judged */
    MARK_LONG_DUE, /* control: --stop-after came twice as far into the ledger */
    MARK_COVERED,  /* trial: the control got as far into the epoch */
    MARK_COUNT,
};

/* Further flags of the entries that the first pass leaves over. */
enum {
    FLAG_NAMED = 1 << MARK_COUNT,
    FLAG_REPEAT = 2 << MARK_COUNT, /* the control has its digest, but less often */
};

/* Some lines of one side. */
struct lines {
    int64_t count, offset;
    int64_t marked[MARK_COUNT];
};

struct epoch {
    const struct account *accounts[2];
    struct comparison *comparison;
    struct sorter *sorter;

    bool has_begun;
    struct entry first;
    struct tally *tally;
    struct epoch_summary summaries[2];
    bool is_absent[2];
    int64_t earlier_skips; /* the trial's, in this stream */
};

/* Moves on to the next epoch, and takes its summaries, which it adds to `copy` unless that is NULL.
 * False if there is none. */
bool epoch_advance(struct epoch *epoch, struct sorter *copy);
/* Its next entry, or NULL. */
const struct entry *epoch_peek(const struct epoch *epoch);

void lines_add_entry(struct lines *lines, const struct entry *entry);
void lines_add(struct lines *sum, struct lines more);
/* Removes up to `count`, the marked ones first, and returns how many that were. */
int64_t lines_remove(struct lines *lines, int64_t count);

/* The second pass. */
void leftovers_judge(struct epoch *epoch);
