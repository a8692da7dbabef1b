/* shm_open and shm_unlink. A name that the keeper lacks may be one that a process outside the
 * rescue has made, so /dev/shm is asked next. */
#include "aid/rescue/preload/client.h"
#include "aid/rescue/preload/settings.h"
#include "base/preload.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

EXPORTED int shm_open(const char *name, int oflag, mode_t mode)
{
    struct request request;
    if (!settings_claim("", name, &request))
        return settings_get()->shm_open(name, oflag, mode);
    struct object_spec spec = {.flags = oflag, .mode = mode};
    int fd = client_open(&request, &spec);
    if (fd >= 0)
        return fd;
    if (!(spec.flags & O_CREAT) && (errno == ENOENT || errno == KEEPER_GONE))
        return settings_get()->shm_open(name, oflag, mode);
    /* Most loaders unlink at once and pass the descriptor, so their training can go on. */
    return errno == KEEPER_GONE ? client_make_unnamed(&request, &spec) : -1;
}

EXPORTED int shm_unlink(const char *name)
{
    struct request request;
    if (!settings_claim("", name, &request))
        return settings_get()->shm_unlink(name);
    return client_unlink(&request, settings_get()->shm_unlink, name);
}

/* Python's multiprocessing.Value and Array, which Grain uses, make a file in /dev/shm if this shows
 * room, and else in $TMPDIR. They fail if it is absent or read-only, so it then shows as full. */
EXPORTED int statvfs64(const char *restrict file, struct statvfs64 *restrict buf)
{
    if (strcmp(file, "/dev/shm") != 0 || access(file, W_OK) == 0)
        return settings_get()->statvfs64(file, buf);
    *buf = (struct statvfs64){.f_bsize = 1, .f_frsize = 1, .f_flag = ST_RDONLY};
    return 0;
}
