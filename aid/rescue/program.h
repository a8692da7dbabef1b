/* Whether the preload library can reach a program, by what its file says. */
#pragma once

#include "base/error.h"

/* Looks at `command`, or at its interpreter if it is a script. Fails for a musl program. One that
 * is static or setuid may only start others, as tini and uv do, so it gets a `warning`, which the
 * caller frees. A command that cannot be found or read passes, for exec to judge. */
int program_check(const char *command, char **warning, struct error *err);
