#include "faults/capabilities.h"

#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Root's scripts read and write whatever they like; read-only mounts still hold. bubblewrap has set
 * no_new_privs, so no program can win the others back. */
int capabilities_keep(uint32_t effective, uint32_t permitted, uint32_t inheritable)
{
    uint32_t own = geteuid() == 0 ? CAP_TO_MASK(CAP_DAC_OVERRIDE) | CAP_TO_MASK(CAP_FOWNER) : 0;
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {
        {own | effective, own | permitted, inheritable}};
    return (int)syscall(SYS_capset, &header, sets);
}

/* Any program that root runs would get what is in the bounding set. */
int capabilities_lend(uint32_t lent)
{
    uint32_t needed = lent | CAP_TO_MASK(CAP_SETPCAP);
    if (capabilities_keep(needed, needed, lent) < 0)
        return -1;
    for (unsigned long number = 0; number < 32; number++) {
        if (lent >> number & 1 && (prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, number, 0, 0) < 0 ||
                                   prctl(PR_CAPBSET_DROP, number, 0, 0, 0) < 0))
            return -1;
    }
    return capabilities_keep(0, lent, lent);
}
