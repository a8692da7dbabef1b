/* How records stand against a baseline. */
#pragma once

#include "reports/baseline.h"

/* In the order in which they are shown: the worst last, where the eye lands. */
enum change_kind {
    CHANGE_SAME,
    CHANGE_NEW,   /* not in the baseline, and it passes or is skipped */
    CHANGE_KNOWN, /* it does not pass, and the baseline says so */
    CHANGE_BETTER,
    CHANGE_VANISHED,
    CHANGE_WORSE,
    CHANGE_KINDS,
};

struct change {
    enum change_kind kind;
    char *name, *words;
};

struct changes {
    struct change *items; /* one for each record, in their order, then the vanished */
    size_t count, tally[CHANGE_KINDS];
};

#define AUTO_CHANGES CLEANUP(changes_free)

/* Also gives each record its member `baseline`. If `partial`, no trial counts as vanished. */
struct changes changes_find(const struct baseline *baseline, json_t *records, bool partial);
/* The baseline that these records meet. Of several with one name, the worst counts. Comments are
 * kept, and so, if `partial`, are the trials that have no record. */
struct baseline changes_accept(const struct baseline *old, const json_t *records, bool partial);
/* For reports: makes all that fails the gate show in the records that changes_find was given. */
void changes_show_in_records(const struct changes *changes, json_t *records);
bool changes_pass(const struct changes *changes);
/* A line for each trial that is not the same, and one for the totals. */
void changes_describe(struct text *out, const struct changes *changes);
json_t *changes_json(const struct changes *changes);
void changes_free(struct changes *changes);
