/* What each trial gave when it was last accepted, as a text file (docs/gate.md). */
#pragma once

#include "reports/record.h"

enum {
    BASELINE_VERSION = 3,
    FIDELITY_UNKNOWN = -1,
};

/* What the gate holds a trial to. Nothing in it depends on the machine's speed. */
struct standing {
    enum verdict verdict;
    enum outcome outcome;
    unsigned race; /* the OUTCOME_BIT of each that it has given, if that is more than one; else 0 */
    int64_t fired, faults;
    enum checked checked;
    int fidelity; /* an enum fidelity; FIDELITY_UNKNOWN from version 1, which has no such column */
    int64_t per_epoch; /* the control's samples; 0 if that is not known, as before version 3 */
    int64_t least_per_epoch; /* of a record: the same, even if its epochs differ */
};

struct baseline_entry {
    char *name;
    char *note; /* the comment lines right above it; "" if there are none */
    struct standing standing;
};

/* Starts as {0}. The entries are sorted by name. */
struct baseline {
    char *preface; /* comments that belong to no trial; may be NULL */
    struct baseline_entry *entries;
    size_t count;
};

#define AUTO_BASELINE CLEANUP(baseline_free)

struct standing standing_of(const struct record *record);
/* A record's name as the file spells it. The caller frees it. */
NEVER_NULL char *baseline_name(const struct record *record);

/* ERROR_INPUT, with the line, if the file is damaged or of a newer version. */
int baseline_load(const char *path, struct baseline *baseline, struct error *err);
int baseline_save(const struct baseline *baseline, const char *path, struct error *err);
struct baseline_entry *baseline_find(const struct baseline *baseline, const char *name);
/* The name must be new. */
void baseline_add(struct baseline *baseline, const char *name, const char *note,
                  struct standing standing);
void baseline_free(struct baseline *baseline);
