/* Spoiled bytes that the subject got, but that no sample came from. Right samples then say nothing
 * of how it would take bytes that it needs. Both are for a trial whose samples are all right. */
#pragma once

#include "lab/evidence/evidence.h"

enum use {
    USE_SHOWN,   /* it made up for some, or the fault spoils nothing that could be made up for */
    USE_NONE,    /* it did without all that the fault spoiled */
    USE_UNKNOWN, /* it made up for none as far as its controls, which were cut short, can tell */
};

enum use use_of_spoiled(const struct evidence *evidence, const struct fault *fault, size_t index);
/* A damaged file, if each that it read has flipped or zeroed bytes, and it turned to no other
 * copy; else NULL. */
const struct damaged_file *unused_damage(const struct damage_list *damage);
