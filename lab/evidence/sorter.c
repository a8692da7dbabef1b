#include "lab/evidence/sorter.h"

#include "base/alloc.h"
#include "base/cleanup.h"

enum {
    DEFAULT_CAPACITY = 1 << 18,
    FIRST_ROOM = 64,
    RUN_BUFFER_ENTRIES = 128,
};

/* A sorted stretch: some entries in memory, and the rest from `next` to `end` in the file. */
struct run {
    struct entry *buffer;
    size_t at, count;
    off_t next, end;
};

#define ORDER_BY(member)               \
    if (left->member != right->member) \
    return left->member < right->member ? -1 : 1

static int compare_entries(const void *first, const void *second)
{
    const struct entry *left = first, *right = second;
    ORDER_BY(stream);
    ORDER_BY(epoch);
    if ((left->kind == ENTRY_SUMMARY) != (right->kind == ENTRY_SUMMARY))
        return left->kind == ENTRY_SUMMARY ? -1 : 1;
    ORDER_BY(id);
    ORDER_BY(digest);
    ORDER_BY(side);
    ORDER_BY(offset);
    return 0;
}

static void add_run(struct sorter *sorter, struct run run)
{
    sorter->runs = xrealloc(sorter->runs, sorter->run_count + 1, sizeof run);
    sorter->runs[sorter->run_count++] = run;
}

static void spill(struct sorter *sorter)
{
    if (!sorter->file && !sorter->failed) {
        AUTO_FREE char *path = xformat("%s/sorted", sorter->directory);
        sorter->file = fopen(path, "w+xe");
        unlink(path);
    }
    qsort(sorter->memory, sorter->count, sizeof(struct entry), compare_entries);
    off_t start = sorter->file ? ftello(sorter->file) : 0;
    sorter->failed |= !sorter->file ||
                      fwrite(sorter->memory, sizeof(struct entry), sorter->count, sorter->file) !=
                          sorter->count ||
                      fflush(sorter->file) != 0;
    if (!sorter->failed)
        add_run(sorter, (struct run){.buffer = xcalloc(RUN_BUFFER_ENTRIES, sizeof(struct entry)),
                                     .next = start,
                                     .end = ftello(sorter->file)});
    sorter->count = 0;
}

void sorter_add(struct sorter *sorter, const struct entry *entry)
{
    sorter->capacity = sorter->capacity ? sorter->capacity : DEFAULT_CAPACITY;
    if (sorter->count == sorter->capacity)
        spill(sorter);
    if (sorter->count == sorter->room) {
        sorter->room = sorter->room ? 2 * sorter->room : FIRST_ROOM;
        sorter->memory = xrealloc(sorter->memory, sorter->room, sizeof *entry);
    }
    sorter->memory[sorter->count++] = *entry;
}

/* False once the run is used up. */
static bool refill(struct sorter *sorter, struct run *run)
{
    if (run->at < run->count)
        return true;
    off_t left = run->end - run->next, room = RUN_BUFFER_ENTRIES * sizeof(struct entry);
    off_t wanted = left < room ? left : room;
    if (wanted == 0)
        return false;
    if (pread(fileno(sorter->file), run->buffer, (size_t)wanted, run->next) != wanted) {
        sorter->failed = true;
        return false;
    }
    run->next += wanted;
    run->at = 0;
    run->count = (size_t)wanted / sizeof(struct entry);
    return true;
}

static int compare_runs(const void *first, const void *second)
{
    const struct run *left = first, *right = second;
    return compare_entries(&left->buffer[left->at], &right->buffer[right->at]);
}

void sorter_sort(struct sorter *sorter)
{
    if (sorter->count == 0)
        return;
    qsort(sorter->memory, sorter->count, sizeof(struct entry), compare_entries);
    add_run(sorter, (struct run){.buffer = take_pointer(&sorter->memory), .count = sorter->count});
    for (size_t i = 0; i < sorter->run_count; i++)
        refill(sorter, &sorter->runs[i]);
    /* A sorted array is a heap. */
    qsort(sorter->runs, sorter->run_count, sizeof(struct run), compare_runs);
}

const struct entry *sorter_peek(const struct sorter *sorter)
{
    return sorter->run_count && !sorter->failed ? &sorter->runs->buffer[sorter->runs->at] : NULL;
}

struct entry sorter_take(struct sorter *sorter)
{
    struct run *runs = sorter->runs;
    struct entry entry = runs->buffer[runs->at++];
    if (!refill(sorter, runs)) {
        free(runs->buffer);
        runs[0] = runs[--sorter->run_count];
    }
    for (size_t parent = 0, child; (child = 2 * parent + 1) < sorter->run_count; parent = child) {
        child += child + 1 < sorter->run_count && compare_runs(&runs[child + 1], &runs[child]) < 0;
        if (compare_runs(&runs[parent], &runs[child]) <= 0)
            break;
        struct run lesser = runs[child];
        runs[child] = runs[parent];
        runs[parent] = lesser;
    }
    return entry;
}

int sorter_check(const struct sorter *sorter, struct error *err)
{
    if (sorter->failed)
        return error_set(err, ERROR_SYSTEM, "cannot sort the ledger in %s: is the disk full?",
                         sorter->directory);
    return 0;
}

void sorter_free(struct sorter *sorter)
{
    for (size_t i = 0; i < sorter->run_count; i++)
        free(sorter->runs[i].buffer);
    free(sorter->runs);
    free(sorter->memory);
    cleanup_fclose(&sorter->file);
}
