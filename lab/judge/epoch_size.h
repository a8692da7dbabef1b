/* How many samples an epoch has when nothing goes wrong. A trial is compared only with its control,
 * so it takes a baseline, which holds this number, to notice a sample that every run loses. */
#pragma once

#include "lab/evidence/evidence.h"
#include "reports/record.h"

/* Counts the distinct samples of each rank in the whole epochs of the control's first training
 * loader. It sets `per_epoch` if several agree, and `least_per_epoch` if they differ: a baseline
 * holds only the former, since a size that is drawn at random would be a false alarm. A trial that
 * `is_sound` can bear the control out. */
void epoch_size_find(const struct evidence *evidence, bool is_sound,
                     struct record_samples *samples);
