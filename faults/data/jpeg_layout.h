/* Where the main picture's coded data lies in a JPEG file, by its markers.
 *
 * Thumbnails sit inside segments, which are stepped over. What follows the end marker is ignored.
 */
#pragma once

#include "faults/data/plan.h"

enum {
    JPEG_SIGNATURE_LENGTH = 3,
    JPEG_MOST_SCANS = 256
};

struct jpeg_scan {
    size_t start, length; /* the entropy-coded bytes, with their restart markers */
};

struct jpeg_layout {
    struct jpeg_scan scans[JPEG_MOST_SCANS];
    size_t scan_count;
};

bool jpeg_has_signature(struct bytes file);
/* False unless it is a whole JPEG, with at least one scan and an end marker. */
bool jpeg_layout_parse(struct bytes file, struct jpeg_layout *layout);
