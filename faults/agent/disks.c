#include "faults/agent/disks.h"

#include "base/files.h"
#include "base/units.h"

#include <sys/stat.h>
#include <sys/statvfs.h>

/* File systems refuse writes a few blocks before their end. */
#define LEAST_ROOM (64 * KIB)

static int64_t room_of(const struct statvfs *disk)
{
    if (disk->f_blocks == 0) /* it does not say */
        return INT64_MAX;
    if (disk->f_files > 0 && disk->f_favail == 0)
        return 0;
    return (int64_t)(disk->f_bavail * disk->f_frsize);
}

static bool is_full(const char *path)
{
    struct statvfs disk;
    return statvfs(path, &disk) == 0 && room_of(&disk) < LEAST_ROOM;
}

void disks_start(struct disks *disks, const struct plan *plan, int ledger)
{
    *disks = (struct disks){.ledger = ledger};
    AUTO_FREE char *here = getcwd(NULL, 0);
    const char *places[] = {here, directory_of_temporaries()};
    /* A small disk that the user asked for is a limit of the trial. */
    for (size_t i = 0; plan->numbers.owns_scratch && i < ARRAY_LENGTH(places); i++) {
        if (places[i] && !path_is_within_any(places[i], &plan->kept) &&
            !path_is_within(places[i], "/dev") && !is_full(places[i]))
            strings_add(&disks->scratch, places[i]);
    }
}

bool disks_look(struct disks *disks)
{
    for (size_t i = 0; i < disks->scratch.count; i++)
        disks->was_full |= is_full(disks->scratch.items[i]);
    struct stat file;
    struct statvfs disk;
    struct rlimit longest;
    if (fstat(disks->ledger, &file) < 0 || fstatvfs(disks->ledger, &disk) < 0)
        return false;
    /* The judge needs about as much again, to sort a long one. */
    bool must_end =
        room_of(&disk) < (file.st_size > 256 * MIB ? 2 * file.st_size : LEAST_ROOM) ||
        (getrlimit(RLIMIT_FSIZE, &longest) == 0 && (rlim_t)file.st_size >= longest.rlim_cur);
    disks->was_full |= must_end;
    return must_end;
}
