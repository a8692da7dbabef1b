/* Turns the frames of an event (lab/trace/events.h) into text, and picks the one that matters. */
#pragma once

#include "base/strings.h"

/* Adds each to `stack`, and returns the innermost in the user's own code; the caller frees it.
 * Native frames get their file and line from addr2line, if `files_are_ours` and it is installed. */
char *frames_describe(const struct strings *frames, bool files_are_ours, struct strings *stack);
