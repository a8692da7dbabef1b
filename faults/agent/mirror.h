/* Without a sandbox the subject runs in a mirror of / (faults/sandbox/none.c). Samples that are
 * named by their absolute paths keep the IDs that they have in a sandbox. */
#pragma once

#include <stdint.h>

/* Takes `root` out of the first `length` bytes of the ledger, and returns how many are left. */
int64_t mirror_correct_ledger(const char *root, const char *ledger, int64_t length);
