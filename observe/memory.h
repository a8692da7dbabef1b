/* The memory of processes_of_tree(root), with each shared page counted once (PSS). It walks page
 * tables, which is slow and slows the tree; usage.h has a cheap upper bound. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* In bytes. */
struct memory {
    int64_t anonymous;            /* the heap and the like, also where a fork still shares it */
    int64_t shared;               /* mapped shared memory: /dev/shm, a memfd, System V */
    int64_t without_files, whole; /* those two; and with the tree's share of mapped files */
};

/* Starts as {.pause_per_cost = N}, which keeps the cost to an Nth of a CPU. */
struct memory_sampler {
    int pause_per_cost;
    struct memory last, peak;
    int64_t next_sample_at;
};

/* Whether a process's smaps_rollup is its parent's over again, as between vfork and exec. */
bool memory_is_lent(const char *rollup, int64_t faults);
/* Raises each member of `peak` to what the tree holds now, and returns that. */
struct memory memory_raise_peak(struct memory *peak, pid_t root);
/* The same, unless it is too soon. Returns whether it took a sample. */
bool memory_sample_sparingly(struct memory_sampler *sampler, pid_t root);
