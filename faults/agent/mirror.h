/* Without a sandbox each run has a mirror of its own (faults/sandbox/none.c). Samples that are
 * named by their absolute paths must have the same IDs in a trial and its control all the same. */
#pragma once

#include <stdint.h>

/* Takes `root` out of the first `length` bytes of the ledger, and returns how many are left. */
int64_t mirror_correct_ledger(const char *root, const char *ledger, int64_t length);
