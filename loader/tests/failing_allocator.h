/* Stands in for malloc and mmap in the whole program, its libraries and its forked children. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct allocation_plan {
    int64_t first, last;   /* the calls that fail, counted from 1 */
    const void *only_from; /* if set, only calls from the library that holds this address count */
};

void allocator_arm(struct allocation_plan plan);
/* From now on nothing fails, but blocks are still followed. */
void allocator_relent(void);
/* Whether a call has failed since allocator_arm. */
bool allocator_has_failed(void);
/* Returns how many blocks and mappings from since allocator_arm this process still has. */
int allocator_disarm(void);
