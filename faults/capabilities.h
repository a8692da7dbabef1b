/* The capabilities of a process in a bubblewrap sandbox. */
#pragma once

#include <linux/capability.h>
#include <stdint.h>

/* What it takes to enter the namespaces of another sandbox. */
#define CAPABILITIES_TO_ENTER (CAP_TO_MASK(CAP_SYS_ADMIN) | CAP_TO_MASK(CAP_SYS_CHROOT))

/* It keeps a subject's own, and those that each set names. Returns 0, or -1 with errno. */
int capabilities_keep(uint32_t effective, uint32_t permitted, uint32_t inheritable);
/* It keeps these for the next program that it runs, which can keep them from any further one by
 * emptying its inheritable set. */
int capabilities_lend(uint32_t lent);
