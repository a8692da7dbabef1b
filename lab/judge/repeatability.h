/* What two controls show of a subject: how much of each stream it repeats. A trial cannot be blamed
 * for the rest, and neither can it pass. */
#pragma once

#include "lab/judge/compare.h"

/* Sets the terms of `comparison`, and leaves in it that of `trial` with `longer`. The result, which
 * the caller frees, says what does not repeat; it is NULL if all does. */
int repeatability_settle(struct comparison *comparison, const struct account *longer,
                         const struct account *shorter, const struct account *trial,
                         char **unrepeatable, struct error *err);
