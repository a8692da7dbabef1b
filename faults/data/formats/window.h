/* Reads any part of a file, of memory, or of what compressed memory holds, through one small
 * buffer. No offset is an error: what lies outside is simply not there. */
#pragma once

#include "base/alloc.h"
#include "base/cleanup.h"

#include <stdbool.h>
#include <stdint.h>

/* No real offset or length reaches it, so a few that are checked against it may be added. */
#define WINDOW_LIMIT (INT64_C(1) << 56)

struct window;

#define AUTO_WINDOW CLEANUP(window_free)

NEVER_NULL struct window *window_on_file(int fd);
NEVER_NULL struct window *window_on_memory(const uint8_t *data, size_t length);
/* For gzip or zlib data. Going back is slow, and the size is WINDOW_LIMIT. */
NEVER_NULL struct window *window_on_compressed(const uint8_t *data, size_t length);
void window_free(struct window **window);

int64_t window_size(const struct window *window);
/* How many bytes have been fetched so far, as a measure of work. */
int64_t window_fetched(const struct window *window);
/* Shows some bytes from `offset`, until the next call. Returns how many; 0 at the end. */
size_t window_view(struct window *window, int64_t offset, const uint8_t **bytes);
/* False unless all of them are there. */
bool window_read(struct window *window, int64_t offset, void *bytes, size_t length);
/* A little-endian number of up to 8 bytes; -1 if it is not there, or not below WINDOW_LIMIT. */
int64_t window_number(struct window *window, int64_t offset, size_t width);
/* Whether these bytes lie there. */
bool window_holds(struct window *window, int64_t offset, const char *bytes, size_t length);
/* Whether the data is at least so long. */
bool window_reaches(struct window *window, int64_t end);
