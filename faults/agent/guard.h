/* The calls that are trapped for the trial's own sake, and not for a fault (sockets.h, renames.h,
 * kept.h, access_log.h). */
#pragma once

#include "faults/agent/call.h"
#include "faults/plan.h"

/* Finds out which guards this plan needs on this kernel. Call it first. */
void guard_start(const struct plan *plan);
bool guard_is_needed(void);
/* Whether the call, one of `syscalls`, must be trapped for them. */
bool guard_wants(const struct syscall_info *syscall);
/* False if the call must not run. */
bool guard_allows(struct call *call);
