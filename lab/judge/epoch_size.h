/* How many samples an epoch has when nothing goes wrong. A trial is compared only with its control,
 * so it takes a baseline, which holds this number, to notice a sample that every run loses. */
#pragma once

#include "lab/evidence/evidence.h"

/* The distinct samples of each rank in a whole epoch of the control's first training loader, added
 * up. It is 0 unless several whole epochs were seen and were all as large, since a size that is
 * drawn at random would be a false alarm. A trial that `is_sound` can bear the control out. */
int64_t epoch_size_find(const struct evidence *evidence, bool is_sound);
