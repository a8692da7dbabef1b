/* What its controls show of a subject: how much of each stream it repeats. A trial cannot be blamed
 * for the rest, and neither can it pass. */
#pragma once

#include "lab/judge/compare.h"

/* Sets the terms of `comparison`, and leaves in it that of `trial` with `longer`. `unrepeatable`,
 * which the caller frees, says what does not repeat; it stays NULL if all does. */
int repeatability_settle(struct comparison *comparison, const struct account *longer,
                         const struct account *shorter, const struct account *trial,
                         char **unrepeatable, struct error *err);

/* Whether a stream differs from the control whose samples all draw from generators that a watch has
 * pinned. One draw more or less shifts the rest, and the script never promised otherwise. */
bool repeatability_needs_reseeding(const struct comparison *comparison);
/* Lowers the terms of those streams to what does not depend on the draws, as a control with other
 * seeds shows, and compares the trial again. `shifted` is as `unrepeatable` above. */
int repeatability_allow_draws(struct comparison *comparison, const struct account *control,
                              const struct account *reseeded, const struct account *trial,
                              char **shifted, struct error *err);
