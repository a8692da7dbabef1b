/* Where the records of a data file lie. The formats are in formats/. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Where to cut the file so that it ends inside a record, or exactly between two: the nearest such
 * offset to `near` within (from, to). -1 if it has none there, or its format is not known. The
 * format goes by content. A compressed file counts as not known. Any thread may call it, and the
 * descriptor's position stays as it is. */
int64_t records_find_cut(int fd, int64_t from, int64_t to, int64_t near, bool between);
