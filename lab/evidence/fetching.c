#include "lab/evidence/fetching.h"

#include "base/files.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

static int compare_hashes(const void *left, const void *right)
{
    uint64_t first = *(const uint64_t *)left, second = *(const uint64_t *)right;
    return (first > second) - (first < second);
}

/* It is mapped, since a long job makes millions of reads. */
struct fetching fetching_read(const struct execution *run)
{
    const struct history *history = &run->launch.history;
    struct fetching fetching = {.lines = history->ledger_lines,
                                .is_cut = history->ending == END_STOP_AFTER};
    AUTO_FREE char *path = run->launch.files ? path_below(run->launch.files, FETCH_FILE) : NULL;
    AUTO_CLOSE int fd = path ? open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC) : -1;
    struct stat status;
    size_t count = fstat(fd, &status) < 0 ? 0 : (size_t)status.st_size / sizeof(struct fetch);
    void *items = mmap(NULL, count * sizeof(struct fetch), PROT_READ, MAP_PRIVATE, fd, 0);
    if (items == MAP_FAILED)
        return fetching;
    fetching.items = items;
    fetching.count = count;
    fetching.paths = xcalloc(count, sizeof *fetching.paths);
    for (size_t i = 0; i < count; i++)
        fetching.paths[i] = fetching.items[i].path;
    qsort(fetching.paths, count, sizeof *fetching.paths, compare_hashes);
    return fetching;
}

bool fetching_has_path(const struct fetching *fetching, uint64_t path)
{
    return fetching->count &&
           bsearch(&path, fetching->paths, fetching->count, sizeof path, compare_hashes);
}

void fetching_free(struct fetching *fetching)
{
    if (fetching->items)
        munmap((void *)fetching->items, fetching->count * sizeof *fetching->items);
    free(fetching->paths);
}
