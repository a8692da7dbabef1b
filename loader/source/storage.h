/* Files on storage that may fail for a moment: pread alone, and a bounded number of retries. */
#pragma once

#include <limits.h>
#include <loaderlab/types.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* The failures of one operation so far. Starts as {0}. */
struct retry {
    int interruptions, failures;
};

/* Whether to try again after the current errno, which it preserves. Pauses first if so. */
bool retry_again(struct retry *retry);

struct stored_file {
    int fd; /* -1 when closed */
    uint64_t size;
    char path[PATH_MAX];
};

#define AUTO_STORED_FILE __attribute__((cleanup(stored_file_close)))
#define STORED_FILE_CLOSED \
    {                      \
        .fd = -1           \
    }

/* Opens a regular file, after closing the one that `file` held. */
int stored_file_open(struct stored_file *file, const char *path, ll_error *err);
/* Reads exactly `length` bytes. A file that ends before them is LL_E_TRUNCATED. */
int stored_file_read(struct stored_file *file, void *bytes, size_t length, uint64_t offset,
                     ll_error *err);
/* Reads `length` bytes, or as many as the file had when it was opened. Returns their number. */
ssize_t stored_file_read_some(struct stored_file *file, void *bytes, size_t length, uint64_t offset,
                              ll_error *err);
void stored_file_close(struct stored_file *file);

/* Serves small reads that lie close together with one call. Starts as {.file = FILE}. */
struct read_cache {
    struct stored_file *file;
    uint64_t start;
    size_t length;
    uint8_t bytes[4096];
};

/* As stored_file_read. */
int read_cached(struct read_cache *cache, void *bytes, size_t length, uint64_t offset,
                ll_error *err);

enum path_kind {
    PATH_MISSING, /* also a link that leads nowhere */
    PATH_DIRECTORY,
    PATH_FILE,
    PATH_SPECIAL, /* also a link that leads to itself */
};

/* Follows links. Fails where storage cannot tell. */
int path_classify(const char *path, enum path_kind *kind, ll_error *err);
