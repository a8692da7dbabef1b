/* What this machine offers, and what this process has used of it. */
#pragma once

#include <stdint.h>

/* The CPUs that this process may run on. */
int machine_cpus(void);
int64_t machine_memory(void);
/* User and system time, in nanoseconds, of RUSAGE_SELF or of the reaped RUSAGE_CHILDREN. */
int64_t cpu_time_used(int who);
