/* What --vary changes in a Python subject from outside (docs/scripts.md). python/loaderlab carries
 * it out. */
#pragma once

#include "base/strings.h"

/* Adds NAME=VALUE as the subject's Python reads it: a time is a number of seconds. */
int variation_parse(const char *given, struct strings *settings, struct error *err);
/* Adds each "NAME=", for completion. */
void variation_names(struct strings *names);
