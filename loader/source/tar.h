/* The members of a tar file (ustar, PAX or GNU), with the offsets of their data.
 *
 * It is stricter than archivers are, which take a zeroed header or a cut between two members for
 * the end of the archive.
 */
#pragma once

#include "loader/source/gzip.h"

enum {
    TAR_HEADER_BYTES = 512
};

/* Starts as {.cache.file = FILE}, with `gzip` too if the file is compressed. */
struct tar {
    struct read_cache cache;
    struct gzip_stream *gzip;
    uint64_t next_header;
};

struct tar_member {
    char name[PATH_MAX];
    uint64_t offset, size;
    bool is_regular; /* else it is a link or the like, whose contents are not here */
};

/* Returns 1 for a member that is not a directory, and 0 at the end. */
int tar_next(struct tar *tar, struct tar_member *member, ll_error *err);
/* Offsets must not go back. */
int tar_read(struct tar *tar, void *bytes, size_t length, uint64_t offset, ll_error *err);
/* Whether these TAR_HEADER_BYTES can stand before a member of that size. */
bool tar_header_allows(const void *bytes, uint64_t size);
