/* The frameworks that ci/peers installs, each in an environment of its own. */
#pragma once

#include "base/alloc.h"

/* Where that one's interpreter would be, as in ci/common.bash. The caller frees it. */
NEVER_NULL char *peer_python(const char *name);
