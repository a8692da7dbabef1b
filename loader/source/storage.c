#include "loader/source/storage.h"

#include "base/cleanup.h"
#include "base/clock.h"
#include "loader/common/fail.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

enum {
    MAX_INTERRUPTIONS = 1000
};

static const int64_t pauses[] = {1 * MILLISECOND, 10 * MILLISECOND, 100 * MILLISECOND};

static bool is_transient(int errnum)
{
    return errnum == EIO || errnum == ESTALE || errnum == EAGAIN || errnum == ETIMEDOUT ||
           errnum == ENOMEM || errnum == EMFILE || errnum == ENFILE;
}

bool retry_again(struct retry *retry)
{
    int cause = errno;
    if (cause == EINTR)
        return retry->interruptions++ < MAX_INTERRUPTIONS;
    if (!is_transient(cause) || retry->failures == ARRAY_LENGTH(pauses))
        return false;
    struct timespec pause = to_timespec(pauses[retry->failures++]);
    nanosleep(&pause, NULL);
    errno = cause;
    return true;
}

static int open_once(const char *path, struct stat *status)
{
    /* O_NONBLOCK, so that a pipe with an image's name cannot hold us for ever. */
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    return fd < 0 || fstat(fd, status) < 0 ? -1 : take_fd(&fd);
}

int stored_file_open(struct stored_file *file, const char *path, ll_error *err)
{
    stored_file_close(file);
    struct stat status;
    AUTO_CLOSE int fd = -1;
    for (struct retry retry = {0}; (fd = open_once(path, &status)) < 0;)
        if (!retry_again(&retry))
            return loader_fail_errno(err, LL_E_IO, path, "cannot open %s", path);
    if (!S_ISREG(status.st_mode))
        return loader_fail(err, LL_E_IO, path, "%s is not a regular file", path);
    snprintf(file->path, sizeof file->path, "%s", path);
    file->size = (uint64_t)status.st_size;
    file->fd = take_fd(&fd);
    return 0;
}

/* A stale handle never recovers. If the file cannot be opened again, the old one fails anew. */
static void reopen(struct stored_file *file)
{
    struct stat status;
    int fd = open_once(file->path, &status);
    if (fd >= 0) {
        close(file->fd);
        file->fd = fd;
    }
}

int stored_file_read(struct stored_file *file, void *bytes, size_t length, uint64_t offset,
                     ll_error *err)
{
    struct retry retry = {0};
    for (size_t done = 0; done < length;) {
        uint64_t at = offset + done;
        ssize_t got = pread(file->fd, (char *)bytes + done, length - done, (off_t)at);
        if (got > 0) {
            done += (size_t)got;
            retry = (struct retry){0};
        } else if (got == 0) {
            return loader_fail(err, LL_E_TRUNCATED, file->path,
                               "%s is truncated: it has nothing at byte %" PRIu64
                               ", and should reach byte %" PRIu64,
                               file->path, at, offset + length);
        } else if (!retry_again(&retry)) {
            return loader_fail_errno(err, LL_E_IO, file->path, "cannot read %s at byte %" PRIu64,
                                     file->path, at);
        } else if (errno == ESTALE) {
            reopen(file);
        }
    }
    return 0;
}

ssize_t stored_file_read_some(struct stored_file *file, void *bytes, size_t length, uint64_t offset,
                              ll_error *err)
{
    uint64_t left = offset < file->size ? file->size - offset : 0;
    length = length < left ? length : left;
    return stored_file_read(file, bytes, length, offset, err) < 0 ? -1 : (ssize_t)length;
}

void stored_file_close(struct stored_file *file)
{
    cleanup_close(&file->fd);
}

int read_cached(struct read_cache *cache, void *bytes, size_t length, uint64_t offset,
                ll_error *err)
{
    if (offset < cache->start || offset + length > cache->start + cache->length) {
        if (length > sizeof cache->bytes || offset + length > cache->file->size)
            return stored_file_read(cache->file, bytes, length, offset, err);
        cache->length = 0;
        ssize_t got =
            stored_file_read_some(cache->file, cache->bytes, sizeof cache->bytes, offset, err);
        if (got < 0)
            return -1;
        cache->start = offset;
        cache->length = (size_t)got;
    }
    memcpy(bytes, cache->bytes + (offset - cache->start), length);
    return 0;
}

int path_classify(const char *path, enum path_kind *kind, ll_error *err)
{
    struct stat status;
    *kind = PATH_MISSING;
    int denials = 0;
    for (struct retry retry = {0}; stat(path, &status) < 0;) {
        /* Network file systems deny a file now and then, so absence takes two answers. */
        bool denied =
            errno == ENOENT || errno == ENOTDIR || errno == ELOOP || errno == ENAMETOOLONG;
        if (denied && ++denials == 2) {
            *kind = errno == ELOOP ? PATH_SPECIAL : PATH_MISSING;
            return 0;
        }
        if (!denied && !retry_again(&retry))
            return loader_fail_errno(err, LL_E_IO, path, "cannot examine %s", path);
    }
    *kind = S_ISDIR(status.st_mode)   ? PATH_DIRECTORY
            : S_ISREG(status.st_mode) ? PATH_FILE
                                      : PATH_SPECIAL;
    return 0;
}
