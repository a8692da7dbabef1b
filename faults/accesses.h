/* The files that a subject asked for, as the agent saw it do so. Each entry of ACCESS_FILE is a
 * kind, a number of ledger lines, a space, a path and a NUL. */
#pragma once

#include "base/cleanup.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum access_kind {
    ACCESS_OPENED = 'o',  /* to read or execute it; the path has no link in it */
    ACCESS_LOOKED = 's',  /* by stat, statfs or access; likewise */
    ACCESS_MISSING = 'm', /* there was nothing at the path */
    ACCESS_SERVED = 'g',  /* fetched from the data server; the path is the host's */
    ACCESS_LINKED = 'l',  /* the path as it was given, where it led to that of the next entry */
};

struct access {
    enum access_kind kind;
    int64_t lines;    /* how many the ledger had by then */
    const char *path; /* as the subject sees it; it lasts until the next is read */
};

struct access_reader {
    FILE *file; /* NULL if no calls could be trapped */
    char *entry;
    size_t capacity;
};

#define AUTO_ACCESS_READER CLEANUP(access_reader_close)

/* Whether the subject got the file's contents, by opening or fetching it. */
static inline bool access_reads(const struct access *access)
{
    return access->kind == ACCESS_OPENED || access->kind == ACCESS_SERVED;
}

void access_write(FILE *file, const struct access *access);
/* `files` is the directory that the agent was given. */
struct access_reader access_reader_open(const char *files);
/* It passes over what is malformed. */
bool access_reader_next(struct access_reader *reader, struct access *access);
void access_reader_close(struct access_reader *reader);
