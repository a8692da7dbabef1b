#include "loader/tests/failing_allocator.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))
#define CALLER __builtin_return_address(0)

/* ASan's allocator where there is one, so that it watches the paths of failure too. */
#define DECLARE_BELOW(result, name, ...) \
    result __libc_##name(__VA_ARGS__);   \
    __attribute__((weak)) result __interceptor_##name(__VA_ARGS__)
#define BELOW(name) (__interceptor_##name ? __interceptor_##name : __libc_##name)

DECLARE_BELOW(void *, malloc, size_t);
DECLARE_BELOW(void *, calloc, size_t, size_t);
DECLARE_BELOW(void *, realloc, void *, size_t);
DECLARE_BELOW(void *, memalign, size_t, size_t);
DECLARE_BELOW(void, free, void *);

enum {
    MOST_BLOCKS = 512
};

/* Shared with forked workers, so that their calls take their turns too. */
static struct {
    _Atomic int64_t calls, first, last;
    atomic_bool has_failed;
} * shared;

static atomic_bool armed;
static const void *library;
static void *_Atomic blocks[MOST_BLOCKS];

static const void *library_of(const void *address)
{
    Dl_info info;
    return dladdr(address, &info) ? info.dli_fbase : NULL;
}

static bool counts(const void *caller)
{
    return armed && (!library || library_of(caller) == library);
}

static bool fails(const void *caller)
{
    if (!counts(caller))
        return false;
    int64_t number = ++shared->calls;
    if (number < shared->first || number > shared->last)
        return false;
    shared->has_failed = true;
    errno = ENOMEM;
    return true;
}

static bool replace(void *old, void *new)
{
    for (int i = 0; i < MOST_BLOCKS; i++) {
        void *expected = old;
        if (blocks[i] == old && atomic_compare_exchange_strong(&blocks[i], &expected, new))
            return true;
    }
    return false;
}

static void *follow(void *block, const void *caller)
{
    if (block && block != MAP_FAILED && counts(caller) && !replace(NULL, block))
        abort();
    return block;
}

static void forget(void *block)
{
    if (block && armed)
        replace(block, NULL);
}

static void *map(void *address, size_t bytes, int protection, int flags, int fd, off_t offset)
{
    return (void *)syscall(SYS_mmap, address, bytes, (long)protection, (long)flags, (long)fd,
                           offset);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved. */
EXPORTED void *malloc(size_t bytes)
{
    return fails(CALLER) ? NULL : follow(BELOW(malloc)(bytes), CALLER);
}

EXPORTED void *calloc(size_t count, size_t bytes)
{
    return fails(CALLER) ? NULL : follow(BELOW(calloc)(count, bytes), CALLER);
}

EXPORTED void *aligned_alloc(size_t alignment, size_t bytes)
{
    return fails(CALLER) ? NULL : follow(BELOW(memalign)(alignment, bytes), CALLER);
}

EXPORTED void *realloc(void *block, size_t bytes)
{
    if (fails(CALLER))
        return NULL;
    forget(block);
    return follow(BELOW(realloc)(block, bytes), CALLER);
}

EXPORTED void free(void *block)
{
    forget(block);
    BELOW(free)(block);
}

EXPORTED void *mmap(void *address, size_t bytes, int protection, int flags, int fd, off_t offset)
{
    return fails(CALLER) ? MAP_FAILED
                         : follow(map(address, bytes, protection, flags, fd, offset), CALLER);
}

EXPORTED int munmap(void *address, size_t bytes)
{
    forget(address);
    return (int)syscall(SYS_munmap, address, bytes);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

void allocator_arm(struct allocation_plan plan)
{
    if (!shared)
        shared =
            map(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    shared->calls = 0;
    shared->first = plan.first;
    shared->last = plan.last;
    shared->has_failed = false;
    library = plan.only_from ? library_of(plan.only_from) : NULL;
    armed = true;
}

void allocator_relent(void)
{
    shared->last = 0;
}

bool allocator_has_failed(void)
{
    return shared->has_failed;
}

int allocator_disarm(void)
{
    armed = false;
    int left = 0;
    for (int i = 0; i < MOST_BLOCKS; i++)
        left += atomic_exchange(&blocks[i], NULL) != NULL;
    return left;
}
