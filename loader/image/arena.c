#include "loader/image/arena.h"

#include <stdalign.h>
#include <stdint.h>
#include <stdlib.h>

/* To ASan a block is one object, so it is told which parts have been given out, with gaps. */
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#define GAP_BYTES ARENA_ALIGNMENT
#else
#define GAP_BYTES 0
#define ASAN_POISON_MEMORY_REGION(start, bytes) ((void)(start), (void)(bytes))
#define ASAN_UNPOISON_MEMORY_REGION(start, bytes) ((void)(start), (void)(bytes))
#endif

enum {
    MIN_BLOCK_BYTES = 256 << 10,
    MAX_KEPT_BYTES = 64 << 20,
};

struct arena_block {
    struct arena_block *older;
    size_t size;
    alignas(ARENA_ALIGNMENT) char bytes[];
};

void *arena_take(struct arena *arena, size_t bytes)
{
    bytes = round_up(bytes, ARENA_ALIGNMENT) + GAP_BYTES;
    if (!arena->blocks || bytes > arena->blocks->size - arena->used) {
        size_t size = arena->next_size > MIN_BLOCK_BYTES ? arena->next_size : MIN_BLOCK_BYTES;
        size = bytes > size ? bytes : size;
        struct arena_block *block = aligned_alloc(ARENA_ALIGNMENT, sizeof *block + size);
        if (!block)
            return NULL;
        block->older = arena->blocks;
        block->size = size;
        *arena = (struct arena){.blocks = block};
        ASAN_POISON_MEMORY_REGION(block->bytes, size);
    }
    char *start = arena->blocks->bytes + arena->used;
    arena->used += bytes;
    ASAN_UNPOISON_MEMORY_REGION(start, bytes - GAP_BYTES);
    return start;
}

bool arena_holds(const struct arena *arena, const void *start, size_t bytes)
{
    for (const struct arena_block *block = arena->blocks; block; block = block->older) {
        size_t offset = (uintptr_t)start - (uintptr_t)block->bytes;
        if (offset < block->size && bytes <= block->size - offset)
            return true;
    }
    return false;
}

void arena_reset(struct arena *arena)
{
    size_t total = 0;
    for (const struct arena_block *block = arena->blocks; block; block = block->older)
        total += block->size;
    if (arena->blocks)
        ASAN_POISON_MEMORY_REGION(arena->blocks->bytes, arena->used);
    arena->used = 0;
    if (arena->blocks && (arena->blocks->older || total > MAX_KEPT_BYTES)) {
        arena_free(arena);
        arena->next_size = total > MAX_KEPT_BYTES ? 0 : total;
    }
}

void arena_free(struct arena *arena)
{
    while (arena->blocks) {
        struct arena_block *older = arena->blocks->older;
        free(arena->blocks);
        arena->blocks = older;
    }
    *arena = (struct arena){0};
}
