/* Which of the files that a job saved are its checkpoints, before any run has read them. */
#pragma once

#include "faults/history.h"

/* By its own name, or its folder's. */
bool is_named_like_checkpoint(const char *path);
/* The first that came after more than so many batches, and before a later batch; or NULL. Where
 * some are named like checkpoints, only those count. */
const struct save *saves_find_checkpoint(const struct history *history, int64_t after);
