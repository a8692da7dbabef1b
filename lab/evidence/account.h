/* One run's ledger as the judge reads it: a census of its lines, and its entries for sorting. */
#pragma once

#include "base/json.h"
#include "faults/ledger.h"
#include "lab/evidence/sorter.h"

#define NO_ID UINT64_C(0)

/* A call of `backward`, or an optimizer's update, which a watch notes under --restart. */
struct training_step {
    struct ledger_mark at;
    int64_t pid;
    bool is_update;
};

struct account {
    const char *path;
    int64_t bytes;        /* what came after this was written while the trial was being ended */
    bool succeeded;       /* status 0, and no planned signal to a main process */
    int64_t judged_lines; /* if it reached --stop-after and did not fail, those it answers for; else
                             0 */

    /* The census. */
    int64_t lines, delivered, padded, skipped, malformed;
    int64_t first_malformed;
    int64_t beyond_streams; /* lines of streams past LEDGER_STREAMS_MAX */
    /* Each stream has completed an epoch since this many lines, so what was read before them has
     * been delivered. */
    int64_t settled_lines;
    struct strings streams; /* those with a sample or a skip, in the order of their first */
    bool is_blank;          /* it has nothing but notes */
    bool is_pinned;         /* a script wrote it by hand, and we had seeded its generators */
    /* What a watch noted: objects with a "kind", their "stream", the "line" that came next,
     * and how many "notes" came before. */
    json_t *notes;
    struct training_step *steps;
    size_t step_count;
};

enum epoch_end {
    EPOCH_OPEN,
    EPOCH_STOPPED,
    EPOCH_COMPLETE,
};

struct epoch_summary {
    enum epoch_end end;
    int64_t samples, skips;
    int64_t judged; /* of the samples, those within the judged lines */
};

struct account_visitor {
    /* Gets each well-formed line. `entry` has its stream and epoch, and for a sample, pad or skip
     * all but a digest. */
    void (*line)(void *context, const struct ledger_line *line, struct entry *entry);
    /* Gets each epoch's summary. May be NULL. */
    void (*summary)(void *context, struct entry *entry);
    void *context;
    const json_t *aliases; /* the names by which some streams are to go; may be NULL */
};

/* Fills in the census. */
void account_count(struct account *account);
void account_free(struct account *account);
/* `names` numbers the streams, and may know some already. Returns how many samples were passed over
 * because it was full. */
int64_t account_visit(const struct account *account, struct stream_names *names,
                      const struct account_visitor *visitor);
/* The first of that kind, or NULL. */
const json_t *account_find_note(const struct account *account, const char *kind);
bool note_is(const json_t *note, const char *kind);
bool account_judges(const struct account *account, const struct entry *entry);
struct epoch_summary summary_of(const struct entry *entry);
/* Reads the sample, pad or skip at that offset. False if there is none. */
bool account_read(const struct account *account, int64_t offset, struct ledger_reader *reader,
                  struct ledger_line *line);
