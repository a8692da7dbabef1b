/* The one thing that is read from EXIF's TIFF structure. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* From 1 (upright) to 8. Damaged metadata loses no pixels, so it only means "upright". */
int exif_orientation(const uint8_t *bytes, size_t length);
