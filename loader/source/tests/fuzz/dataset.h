#pragma once

#include "base/tests/fuzz/fuzz.h"

/* Opens a dataset as the loader does and as `scan` does, and asks for all that it holds. Returns
 * whether the loader would take it. */
bool fuzz_dataset(const char *path);
