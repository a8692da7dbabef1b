/* What this machine offers, and what this process has used of it. */
#pragma once

#include <stdint.h>

/* The CPUs that this process may run on. */
int machine_cpus(void);
int64_t machine_memory(void);
/* Those CPUs, or the control group's quota if that is less. It may be a fraction. */
double machine_usable_cpus(void);
/* The bytes that new processes could take now, within the control group's limit, with no swapping.
 */
int64_t machine_available_memory(void);
/* User and system time, in nanoseconds, of RUSAGE_SELF or of the reaped RUSAGE_CHILDREN. */
int64_t cpu_time_used(int who);
