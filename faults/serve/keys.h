/* A folder's keys in S3's order, which is that of their bytes. */
#pragma once

#include "faults/serve/folder.h"

/* The first key that begins with `prefix` and is not before `from`, or NULL. The caller frees it.
 * Directories are read once and kept, so that a page of a large one costs little. */
char *keys_first(const struct folder *folder, const char *prefix, const char *from);
