#include "faults/sandbox/store.h"

#include "base/files.h"
#include "faults/sandbox/copy.h"

#include <linux/magic.h>
#include <sys/statfs.h>

#define FUSE_MAGIC 0x65735546

enum fitness {
    UNFIT,
    IN_MEMORY,
    WITHOUT_OVERLAYS, /* on a disk, but it cannot take an overlay's writes */
    ON_LOCAL_DISK,
};

static enum fitness fitness_of(const char *directory)
{
    struct statfs system;
    if (access(directory, W_OK | X_OK) < 0 || statfs(directory, &system) < 0)
        return UNFIT;
    switch (system.f_type) {
    case TMPFS_MAGIC:
    case RAMFS_MAGIC:
        return IN_MEMORY;
    case OVERLAYFS_SUPER_MAGIC:
    case NFS_SUPER_MAGIC:
    case FUSE_MAGIC:
        return WITHOUT_OVERLAYS;
    default:
        return ON_LOCAL_DISK;
    }
}

/* Of two places that are as fit, one in the working directory is worse: a subject that lists that
 * directory would find the damaged files of this trial and of those beside it. */
static int rank_of(const char *directory, const char *working_directory)
{
    AUTO_FREE char *real = directory ? realpath(directory, NULL) : NULL;
    enum fitness fitness = real ? fitness_of(real) : UNFIT;
    if (fitness == UNFIT)
        return 0;
    return 2 * (int)fitness + !(working_directory && path_is_within(real, working_directory));
}

char *store_make(struct error *err)
{
    AUTO_FREE char *working_directory = getcwd(NULL, 0);
    AUTO_FREE char *cache = getenv("HOME") ? path_below(getenv("HOME"), ".cache") : NULL;
    const char *best = directory_of_temporaries(), *const others[] = {"/var/tmp", "/tmp", cache};
    for (size_t i = 0; i < ARRAY_LENGTH(others); i++) {
        if (rank_of(others[i], working_directory) > rank_of(best, working_directory))
            best = others[i];
    }
    return directory_make_temporary_in(best, STORE_PREFIX, err);
}
