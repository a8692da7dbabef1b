#include "aid/rescue/preload/umask.h"

#include "base/cleanup.h"
#include "base/preload.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdint.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>

enum {
    IS_KNOWN = 01000,
    ONE_CHANGE = 02000,
};

/* The mask, IS_KNOWN, and a count of changes, so that a reading from before one is not kept. */
static _Atomic uint64_t remembered;

/* It only forgets: the child of a vfork shares this memory, but has a mask of its own. */
EXPORTED mode_t umask(mode_t mask)
{
    mode_t before = (mode_t)syscall(SYS_umask, mask);
    uint64_t seen = remembered;
    while (!atomic_compare_exchange_weak(&remembered, &seen, (seen | (ONE_CHANGE - 1)) + 1))
        continue;
    return before;
}

/* With IS_KNOWN, unless /proc does not say. */
static mode_t read_mask(void)
{
    char status[256] = "";
    AUTO_CLOSE int fd = open("/proc/self/status", O_RDONLY | O_CLOEXEC);
    const char *digits =
        fd >= 0 && read(fd, status, sizeof status - 1) > 0 ? strstr(status, "\nUmask:\t") : NULL;
    if (!digits)
        return S_IRWXG | S_IRWXO;
    mode_t mask = 0;
    for (digits += strlen("\nUmask:\t"); *digits >= '0' && *digits <= '7'; digits++)
        mask = mask * 8 + (mode_t)(*digits - '0');
    return mask | IS_KNOWN;
}

mode_t umask_apply(mode_t mode)
{
    uint64_t seen = remembered;
    mode_t mask = seen & IS_KNOWN ? (mode_t)seen : read_mask();
    if (!(seen & IS_KNOWN) && mask & IS_KNOWN)
        atomic_compare_exchange_strong(&remembered, &seen, seen | mask);
    return mode & ~mask & DEFFILEMODE;
}
