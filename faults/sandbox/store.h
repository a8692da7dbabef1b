/* A view's store: the temporary directory that takes all that a run throws away. */
#pragma once

#include "base/error.h"

/* In $TMPDIR if that is on a local disk, or else in the best place that we know. Release it with
 * cleanup_temporary_directory. */
char *store_make(struct error *err);
