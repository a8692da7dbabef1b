/* A view's store: the temporary directory that takes all that a run throws away. */
#pragma once

#include "base/error.h"

/* In $TMPDIR if that is on a local disk, or else in the best place that we know. Release it with
 * cleanup_temporary_directory. */
char *store_make(struct error *err);

/* Without a sandbox the subject sees the store's path, which must then be the same for a trial and
 * its control. So one store lasts as long as the process, and serves one run at a time. */
const char *store_of_process(struct error *err);
void store_of_process_remove(void);
#define AUTO_EMPTY CLEANUP(store_empty)
void store_empty(const char **store);
