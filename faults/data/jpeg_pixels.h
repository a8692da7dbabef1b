/* What a forgiving decoder sees in a JPEG: the proof that a cut has cost pixels. */
#pragma once

#include "faults/data/plan.h"

/* False if libjpeg gives up, or the picture is too large to try. Warnings are ignored. */
bool jpeg_pixels_digest(struct bytes file, uint64_t *digest);
