/* Sorts the entries of ledgers of any length in a fixed amount of memory, by merging sorted runs.
 */
#pragma once

#include "base/error.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* In the order in which they sort within one epoch. */
enum entry_kind {
    ENTRY_SUMMARY, /* of the epoch */
    ENTRY_SAMPLE,
    ENTRY_PAD,
    ENTRY_SKIP,
};

/* It sorts by stream, epoch, summaries first, ID, digest, and last by side and offset. */
struct entry {
    uint64_t id, digest; /* hashes */
    int64_t offset;      /* of its line */
    uint32_t epoch;
    uint32_t position; /* how many samples of the epoch came before it */
    uint32_t line;     /* its number in the ledger, from 1 */
    uint16_t stream;
    uint8_t kind, side;
    uint8_t flags; /* for the sorter's user */
};

struct sorter {
    const char *directory; /* for its temporary file */
    size_t capacity;       /* entries held in memory; 0 for the default */

    struct entry *memory;
    size_t count, room;
    FILE *file;
    struct run *runs; /* a heap, once the merge has begun */
    size_t run_count;
    bool failed;
};

#define AUTO_SORTER __attribute__((cleanup(sorter_free)))

void sorter_add(struct sorter *sorter, const struct entry *entry);
/* Call it once, after the last sorter_add. */
void sorter_sort(struct sorter *sorter);
/* The least entry that has not been taken, or NULL. */
const struct entry *sorter_peek(const struct sorter *sorter);
struct entry sorter_take(struct sorter *sorter);
/* -1 if entries were lost on their way to or from the disk. */
int sorter_check(const struct sorter *sorter, struct error *err);
void sorter_free(struct sorter *sorter);
