/* The limits of this process's control groups. */
#include "aid/doctor/checkup.h"

#include <math.h>

static void examine_memory(struct checkup *checkup)
{
    struct cgroup_memory memory = cgroup_memory(checkup->root);
    report_size(checkup, "cgroup.memory.max", memory.limit);
    report_size(checkup, "cgroup.memory.used", memory.used);
    report_number(checkup, "cgroup.memory.oom_kills", memory.oom_kills, NULL);
    if (memory.limit != UNKNOWN && memory.limit != UNLIMITED)
        report_note(checkup, "shared memory counts against cgroup.memory.max, in /dev/shm and "
                             "under rescue alike");
}

static void examine_cpu(struct checkup *checkup)
{
    double quota = cgroup_cpu_quota(checkup->root);
    if (!isfinite(quota)) {
        report_number(checkup, "cgroup.cpu.quota", isinf(quota) ? UNLIMITED : UNKNOWN, NULL);
        return;
    }
    report_real(checkup, "cgroup.cpu.quota", quota);
    if (quota < (double)sysconf(_SC_NPROCESSORS_ONLN))
        report_note(checkup,
                    "os.cpu_count() ignores the quota of %g CPUs; choose the number of "
                    "workers by the quota",
                    quota);
}

void examine_cgroups(struct checkup *checkup)
{
    examine_memory(checkup);
    struct cgroup_pids pids = cgroup_pids(checkup->root);
    report_number(checkup, "cgroup.pids.max", pids.limit, NULL);
    report_number(checkup, "cgroup.pids.limit_hits", pids.limit_hits, NULL);
    examine_cpu(checkup);
}
