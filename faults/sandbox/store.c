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

char *store_make(struct error *err)
{
    AUTO_FREE char *cache = getenv("HOME") ? path_below(getenv("HOME"), ".cache") : NULL;
    const char *best = directory_of_temporaries(), *const others[] = {"/var/tmp", "/tmp", cache};
    for (size_t i = 0; i < ARRAY_LENGTH(others) && fitness_of(best) < ON_LOCAL_DISK; i++) {
        if (others[i] && fitness_of(others[i]) > fitness_of(best))
            best = others[i];
    }
    return directory_make_temporary_in(best, STORE_PREFIX, err);
}
