/* The memory of processes_of_tree(root), with each shared page counted once (PSS). It walks page
 * tables, which is slow and slows the tree; usage.h has a cheap upper bound. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

/* In bytes. The tree's share of the pages of files depends on who else maps them. */
struct memory {
    int64_t whole, without_files;
};

/* Starts as {0}. */
struct memory_sampler {
    struct memory peak;
    int64_t next_sample_at;
};

/* Raises each member of `peak` to what the tree holds now. */
void memory_raise_peak(struct memory *peak, pid_t root);
/* The same, but only as often as keeps the cost to a twentieth of a CPU. */
void memory_sample_sparingly(struct memory_sampler *sampler, pid_t root);
