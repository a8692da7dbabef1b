/* Whether a subject made up for spoiled bytes. That takes a fetch which its control did not need:
 * of those bytes once more, or of a copy elsewhere. A later fetch alone proves nothing, since a
 * client may first look whether an object exists, and the next epoch reads all of it again. */
#pragma once

#include "lab/evidence/fetching.h"

/* `struck` is one of the trial's. False also where the control ended too soon to tell. */
bool refetch_is_shown(const struct fetching *trial, const struct fetching *control,
                      const struct fetch *struck);
/* The little that can be asked where the control is another program. */
bool refetch_is_possible(const struct fetching *trial, const struct fetch *struck);
