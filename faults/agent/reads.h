/* The `short` and `flip` actions: the agent does a trapped read itself, on the caller's own open
 * file, and gives the caller less than it asked for, or other bits. */
#pragma once

#include "base/error.h"
#include "faults/agent/call.h"
#include "faults/fault.h"
#include "faults/fetches.h"

/* ERROR_UNSUPPORTED where the agent may not take a copy of another process's descriptor. */
int reads_check_support(struct error *err);
/* Whether it reads a regular file at the offset that the descriptor's other users share. */
bool reads_uses_shared_offset(const struct call *call);
/* The descriptor's offset, or -1. */
int64_t reads_offset(pid_t thread, int fd);
/* Whether it reads enough of a regular file for the action to make a difference. */
bool reads_can_spoil(const struct call *call, const struct fault *fault);
/* What it would get, which is nothing at the file's end. False unless that is a regular one. */
bool reads_locate(const struct call *call, struct byte_span *span);
/* Does the read and answers the call. False, with the call unanswered, if it could not. `flipped`
 * gets the bytes from the first flip to the last, counted from the read's start. */
bool reads_spoil(int listener, const struct call *call, const struct fault *fault, uint64_t draw,
                 struct byte_span *flipped);
