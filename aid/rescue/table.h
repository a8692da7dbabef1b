/* A table in shared memory, by which a busy process creates, opens and unlinks objects with no
 * call to the keeper. A call costs two switches of process, too much for each of many small
 * tensors.
 *
 * The keeper holds a stock of empty objects. A process takes one, opens it through the keeper's
 * /proc/PID/fd, and names it by putting its ticket in the bucket that the name hashes to. Each step
 * is one atomic operation, so a process that is stopped or killed blocks no other. Whatever meets
 * an obstacle goes to the keeper instead, which has the last word on every name.
 *
 * A kill between two steps costs at most one entry, and its object, until the run ends. That is no
 * more than a kill before the unlink costs, so nothing tries to recover it.
 */
#pragma once

#include "aid/rescue/names.h"

#include <stdatomic.h>
#include <stdint.h>
#include <string.h>
#include <sys/types.h>

enum {
    TABLE_BUCKETS = 1 << 15,
    TABLE_ENTRIES_MAX = 2048,
    TABLE_NAME_SIZE = 48,
};

enum entry_state {
    ENTRY_EMPTY, /* the keeper has no object for it */
    ENTRY_FRESH,
    ENTRY_TAKEN,
    ENTRY_SPENT, /* the keeper is to replace its object */
};

struct entry {
    int fd; /* in the keeper */
    ino_t inode;
    char name[TABLE_NAME_SIZE];
};

/* A bucket's low half is a ticket, or 0. No two uses of an entry have the same one, so a name that
 * was read between two sights of a ticket is that ticket's. The high half counts the names here
 * that the keeper has, or is looking up: only a bucket that is all zero takes a new ticket. */
#define BUCKET_PIN (UINT64_C(1) << 32)

struct table {
    pid_t keeper;
    int fd; /* of this table, in the keeper */
    uint32_t entry_count;
    atomic_bool is_sweeping; /* else the keeper must be told of a spent entry */
    _Atomic uint32_t last_ticket;
    _Atomic uint8_t states[TABLE_ENTRIES_MAX];
    struct entry entries[TABLE_ENTRIES_MAX];
    _Atomic uint64_t buckets[TABLE_BUCKETS];
};

/* NULL for the names that only the keeper may hold. They stay for long, and would block a bucket.
 */
static inline _Atomic uint64_t *table_bucket(struct table *table, const char *name)
{
    if (strlen(name) >= TABLE_NAME_SIZE || strncmp(name, "sem.", strlen("sem.")) == 0 ||
        strncmp(name, OPENMP_PREFIX, strlen(OPENMP_PREFIX)) == 0)
        return NULL;
    uint32_t hash = 2166136261U; /* FNV-1a */
    for (; *name; name++)
        hash = (hash ^ (uint8_t)*name) * 16777619U;
    return &table->buckets[(hash ^ hash >> 16) % TABLE_BUCKETS];
}

/* The ticket that bears this name, or 0; `entry` becomes a copy of its entry. */
static inline uint32_t table_find(const struct table *table, _Atomic uint64_t *bucket,
                                  const char *name, struct entry *entry)
{
    uint32_t ticket = (uint32_t)*bucket;
    if (!ticket)
        return 0;
    *entry = table->entries[ticket % table->entry_count];
    atomic_thread_fence(memory_order_acquire);
    bool holds = (uint32_t)*bucket == ticket && strncmp(entry->name, name, TABLE_NAME_SIZE) == 0;
    return holds ? ticket : 0;
}

/* Takes the name away. False if another has done so first. */
static inline bool table_withdraw(struct table *table, _Atomic uint64_t *bucket, uint32_t ticket)
{
    for (uint64_t seen = *bucket; (uint32_t)seen == ticket;) {
        if (atomic_compare_exchange_weak(bucket, &seen, seen - ticket)) {
            table->states[ticket % table->entry_count] = ENTRY_SPENT;
            return true;
        }
    }
    return false;
}
