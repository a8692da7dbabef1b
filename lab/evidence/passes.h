/* A ledger as a list of passes: each is one loop over one loader, on one rank. */
#pragma once

#include "faults/history.h"
#include "lab/evidence/account.h"

/* In an ID, what follows tells one draw of an index from another. */
#define PASS_DRAW_MARK " (draw "

enum {
    PASS_HEAD = 64
};

struct pass_sample {
    uint64_t id, digest; /* the former may be NO_ID */
    int64_t batch;       /* within its pass, from 0 */
    int64_t offset, line;
    enum ledger_verb verb;
};

struct pass {
    char *stream, *kind; /* the latter without the loader's number and rank */
    const char *rank;
    const json_t *facts; /* python/loaderlab/_facts.py; NULL if no watch wrote it */
    enum epoch_end end;
    bool trains;       /* it is no validation, as far as can be told */
    bool shuffles;     /* by its facts, or as was seen */
    bool draws;        /* with replacement */
    bool shares_draws; /* as its `begin` says */
    int64_t ahead;     /* how many batches a wrapper holds between it and the loop */
    int run;           /* how many restarts came before it */
    int64_t pid;       /* 0 if its stream has no `begin` */
    int64_t last_line;
    struct pass_sample *samples; /* with the skipped ones, and without pads */
    int64_t *batches;            /* their numbers in the whole ledger, from 1 */
    size_t sample_count, batch_count;
    struct strings head; /* the digests of its first samples, as they were written */
};

struct passes {
    struct pass *items; /* in the order of their first samples */
    size_t count;
    int most_fields; /* of a digest */
};

#define AUTO_PASSES CLEANUP(passes_free)

/* It borrows the account's notes. */
struct passes passes_read(const struct account *account);

/* How the passes of a job that may be started again are read. They then hold their pads too, and a
 * draw goes by its index alone. */
struct passes_of_runs {
    const struct history *history;
    unsigned ignored_fields;
};

struct passes passes_read_runs(const struct account *account, struct passes_of_runs how);
void passes_free(struct passes *passes);

/* A look at a batch or two, as to print a shape. */
bool pass_is_peek(const struct pass *pass);
/* After how many batches of an earlier pass it goes on; 0 if it starts an epoch. */
int64_t pass_resumes(const struct pass *pass);
/* Whether they are epochs of one loop of one rank, be it over a loader that is built anew. */
bool passes_are_akin(const struct pass *first, const struct pass *second);
/* The next whole or cut epoch that is akin to it, or NULL. */
const struct pass *pass_successor(const struct passes *passes, const struct pass *pass);
/* Whether it is a whole or cut epoch, and none before it is akin. */
bool pass_leads(const struct passes *passes, const struct pass *pass);
/* The one during which a worker wrote that note, or NULL. */
struct pass *pass_of_note(const struct passes *passes, const json_t *note);
