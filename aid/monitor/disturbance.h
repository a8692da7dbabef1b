/* Which thread can take a handled signal without the job's noticing. The kernel restarts only some
 * calls; the rest fail with EINTR, which CPython retries and native code may not. */
#pragma once

#include "aid/monitor/history.h"
#include "observe/waits.h"

/* True only for the waits that are known to go on. */
bool wait_survives_signal(const struct member *member, const struct wait *wait);
