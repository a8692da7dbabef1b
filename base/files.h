/* Whole files and directory trees. Failures are ERROR_SYSTEM and name the path. */
#pragma once

#include "base/strings.h"

/* Appends the file's contents to `contents`. */
int file_read(const char *path, struct text *contents, struct error *err);
/* Replaces the file in one step, so that no reader sees half of it. */
int file_write_atomic(const char *path, const void *bytes, size_t length, struct error *err);
/* The same, and a power failure leaves the old file or the new one, whole. It waits for the disk,
 * so it is for what users keep and cannot render again. */
int file_write_durable(const char *path, const void *bytes, size_t length, struct error *err);
/* Makes a new file with the same contents and times; shares blocks where the file system can. */
int file_copy(const char *from, const char *to, struct error *err);
/* Writes everything, through short writes and EINTR. Returns 0, or -1 with errno. */
int write_all(int fd, const void *bytes, size_t length);

/* Makes the directory and any missing parents. */
int directory_make(const char *path, struct error *err);
/* Adds the sorted names of the entries, without "." and "..". */
int directory_list(const char *path, struct strings *names, struct error *err);
/* $TMPDIR, or /tmp. */
const char *directory_of_temporaries(void);
/* Makes a private directory there and returns its real path. If this process ends without
 * cleanup_temporary_directory, even by SIGKILL, the directory is removed all the same. */
char *directory_make_temporary(struct error *err);
enum naming {
    NAME_AT_RANDOM,
    NAME_BY_LOWEST_NUMBER,
};
/* The same in `parent`, with a name that starts with `prefix`. */
char *directory_make_temporary_in(const char *parent, const char *prefix, enum naming naming,
                                  struct error *err);
/* Removes a tree, whatever its modes. Never follows a link. */
void directory_remove(const char *path);
/* For a path from directory_make_temporary: removes the tree and frees the path. */
#define AUTO_REMOVE CLEANUP(cleanup_temporary_directory)
void cleanup_temporary_directory(char **path);

bool is_directory(const char *path);
/* Whether anything has that name, even a link that leads nowhere. */
bool path_exists(const char *path);
/* A new name beside `path`, for what is to be renamed to it. */
char *path_of_draft(const char *path);
/* Whether absolute `path` is `directory` or lies below it, by their spelling. */
bool path_is_within(const char *path, const char *directory);
/* A NULL path is within none. */
bool path_is_within_any(const char *path, const struct strings *directories);
/* Whether the glob matches the path, or what follows any of its slashes. */
bool path_tail_matches(const char *path, const char *glob);
/* A glob that matches the path, and may stand in a fault or in damage. The caller frees it. */
NEVER_NULL char *glob_of_path(const char *path);
/* With one slash between them; `name` alone if `directory` is empty. The caller frees it. */
NEVER_NULL char *path_below(const char *directory, const char *name);
/* Finds a program as the shell would; NULL if there is none. The caller frees the path. */
char *program_find(const char *name);
