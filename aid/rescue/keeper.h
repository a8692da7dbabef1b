/* The keeper: a process beside the command that holds its shared memory by name. */
#pragma once

#include "base/error.h"

/* Starts it in the background, to serve callers of `listener` that have `key`, until this process
 * and all that inherit the key from it have ended. */
int keeper_start(int listener, const char *key, struct error *err);
