/* The directory of --serve, as objects with keys. Nothing outside it is ever opened.
 *
 * Damage lies in a second directory, below which a file has its whole real path: a file there
 * stands for the original, and a directory says that the original is deleted. */
#pragma once

#include "base/strings.h"

#include <sys/stat.h>

struct folder {
    const char *root;    /* a real path */
    const char *damaged; /* may be NULL */
};

struct folder_entry {
    enum {
        ENTRY_MISSING,
        ENTRY_FILE,
        ENTRY_DIRECTORY,
        ENTRY_OUTSIDE, /* a link leads out of the folder */
    } kind;
    char *original; /* its real path; for one that is missing, where it would be */
    char *contents; /* the file to read */
    struct stat status;
};

#define AUTO_ENTRY CLEANUP(entry_free)

/* The key has no ".." in it. */
struct folder_entry folder_find(const struct folder *folder, const char *key);
void entry_free(struct folder_entry *entry);
/* With its quotes. It ends as those of S3's multipart objects do, so nobody takes it for an MD5. */
NEVER_NULL char *entry_tag(const struct folder_entry *entry);
/* The sorted names in a directory, those of directories with a slash after them. `key` is "", or
 * ends in a slash. */
struct strings folder_list(const struct folder *folder, const char *key);
