/* The Python stacks of a subject that hangs, without ptrace: python/inject has each interpreter
 * print its own on a signal. That disturbs it, so everything else must have been noted before. */
#pragma once

#include "faults/agent/injector.h"

void stacks_report(const struct injector *injector);
