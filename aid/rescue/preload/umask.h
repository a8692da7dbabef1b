/* The process's umask, which umask() can only read by changing it under the feet of other threads.
 */
#pragma once

#include <sys/types.h>

/* The permissions that a new file of this mode gets. Async-signal-safe. */
mode_t umask_apply(mode_t mode);
