/* Damage to records in gzip, or in zlib as TensorFlow writes it. The compressed bytes are cut or
 * zeroed, and never compressed anew. Each plan is false unless the file is whole. */
#pragma once

#include "faults/data/plan.h"

bool compressed_has_signature(struct bytes file);
/* So that what can still be decompressed ends inside a record, or exactly between two. */
bool compressed_plan_cut(struct bytes file, int64_t near, bool between, struct edit *edit);
bool compressed_plan_cut_trailer(struct bytes file, struct edit *edit);
bool compressed_plan_zero(struct bytes file, int64_t near, struct edit *edit);
