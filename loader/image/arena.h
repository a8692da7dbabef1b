/* Memory that lasts for one image. It is kept for the next, so a warm decoder never allocates. */
#pragma once

#include "base/numbers.h"

#include <stdbool.h>
#include <stddef.h>

/* Starts as {0}. */
struct arena {
    struct arena_block *blocks; /* the newest first */
    size_t used;                /* of the newest block */
    size_t next_size;           /* the least for the next block */
};

enum {
    ARENA_ALIGNMENT = 64
};

/* Uninitialised and aligned, or NULL. */
void *arena_take(struct arena *arena, size_t bytes);
/* Whether all those bytes lie in its memory. */
bool arena_holds(const struct arena *arena, const void *start, size_t bytes);
/* Ends the life of all that was taken. What a huge image needed goes back to the system. */
void arena_reset(struct arena *arena);
void arena_free(struct arena *arena);
