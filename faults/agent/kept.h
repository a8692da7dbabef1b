/* The directories of --writable. If the subject moves one away with the directory above it, or the
 * link that stands for it, a new one of that name lies among what is thrown away. */
#pragma once

#include "faults/plan.h"

void kept_note(const struct plan *plan);
/* ERROR_INPUT if one is another directory than it was. */
int kept_check(const struct plan *plan, struct error *err);
