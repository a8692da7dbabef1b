/* What each kind of inspection is given, and how it answers. */
#pragma once

#include "lab/evidence/evidence.h"
#include "lab/evidence/passes.h"
#include "reports/record.h"

/* From the weakest to the gravest. */
enum finding_kind {
    FOUND_INAPPLICABLE,
    FOUND_TOO_LITTLE, /* the text says what would be enough */
    FOUND_SOUND,
    FOUND_DOUBT,
    FOUND_NEED_OF_FRESH_WORKERS,
    FOUND_MISTAKE,
};

struct inspector {
    const struct evidence *evidence;
    const struct passes *passes;

    enum finding_kind kind;
    char *text;
    const char *remedy; /* for a mistake */
};

/* The first of the gravest kind stands. */
PRINTF_LIKE(3)
void inspector_say(struct inspector *inspector, enum finding_kind kind, const char *format, ...);
PRINTF_LIKE(3)
void inspector_blame(struct inspector *inspector, const char *remedy, const char *format, ...);

/* One mistake can repeat both the order and the draws. Reports know it by its one remedy. */
#define REMEDY_FOR_ONE_SEED                                                                      \
    "call set_epoch(epoch) on the sampler or the stream before each epoch, and do not give the " \
    "loader's generator, or a global one, the same seed again"
#define REMEDY_FOR_PERSISTENT_STREAM                                                               \
    "call set_epoch(epoch) on the stream, and seed from that. Persistent workers keep the stream " \
    "as it was at their start: hold the epoch in shared memory, or turn persistent_workers off"

/* Whether persistent workers decide its order too: it has no indices for a sampler to choose. */
bool is_persistent_stream(const struct pass *pass);

void inspect_shuffle(struct inspector *inspector);
void inspect_draws(struct inspector *inspector);
void inspect_coverage(struct inspector *inspector);
void inspect_resume(struct inspector *inspector);
void inspect_ranks(struct inspector *inspector);
void inspect_growth(struct inspector *inspector);
void inspect_pile_up(struct inspector *inspector);
/* Only a remark, since a script may well keep the batches of a short validation. */
void growth_remark_on_main(const struct history *history, struct record *record);
