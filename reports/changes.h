/* How records stand against a baseline. */
#pragma once

#include "reports/baseline.h"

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
struct changes changes_find(const struct baseline *baseline, struct records *records, bool partial);
/* The baseline that these records meet. Of several with one name, the worst counts. Comments are
 * kept, and so, if `partial`, are the trials that have no record. A trial whose fault never fired
 * stays as it was in `old`, and its name is added to `refused`. */
struct baseline changes_accept(const struct baseline *old, const struct records *records,
                               bool partial, struct strings *refused);
/* For reports: gives `baseline.failure` to each of those records that fails the gate without its
 * verdict showing it, and adds an empty record for each trial that vanished. */
void changes_show_in_records(const struct changes *changes, struct records *records);
bool changes_pass(const struct changes *changes);
/* A line for each trial that is not the same, and one for the totals. */
void changes_describe(struct text *out, const struct changes *changes);
json_t *changes_json(const struct changes *changes);
void changes_free(struct changes *changes);
