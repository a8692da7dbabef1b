/* Where a suite keeps its sample of the user's images. Results are shared, so it lies apart from
 * them, in a private store. It lasts as long as a record in those results names it. */
#pragma once

#include "base/strings.h"

/* Starts as {0}. */
struct samples {
    char *store;
    char *directory; /* in the store, for the samples of one folder of results */
    int lock;        /* valid once there is a store */
};

/* The store's path, which the caller frees. It need not exist yet. */
NEVER_NULL char *samples_find_store(void);
/* `results` is a real path. Nothing in the store is removed until samples_close. */
int samples_open(struct samples *samples, const char *results, struct error *err);
/* The last suite to end removes the samples that no replay line needs. */
void samples_close(struct samples *samples);
