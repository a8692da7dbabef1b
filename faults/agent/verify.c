#include "faults/agent/verify.h"

#include "base/units.h"
#include "faults/agent/shm.h"
#include "observe/proc.h"

#include <math.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

/* Limits on memory are kept in pages. */
static bool same_in_pages(int64_t actual, int64_t wanted)
{
    return llabs(actual - wanted) < sysconf(_SC_PAGESIZE);
}

static int verify_shm(const struct limits *limits, struct error *err)
{
    struct statvfs status;
    bool present = statvfs(SHM_DIR, &status) == 0;
    bool read_only = present && (status.f_flag & ST_RDONLY);
    int64_t size = present ? (int64_t)(status.f_blocks * status.f_frsize) : 0;
    if (limits->shm == SHM_AMPLE || (limits->shm == SHM_ABSENT && !present) ||
        (limits->shm == SHM_READ_ONLY && read_only) ||
        (limits->shm == SHM_SIZED && !read_only && same_in_pages(size, limits->shm_bytes)))
        return 0;
    return error_set(err, ERROR_UNSUPPORTED, "--shm %s does not hold here: /dev/shm is %s",
                     limits_format_shm(limits).text,
                     !present    ? "absent"
                     : read_only ? "read-only"
                                 : format_size(size).text);
}

/* The container's own file, under cgroup v2 or v1. */
static void read_cgroup(char *text, size_t size, const char *v2, const char *v1)
{
    if (proc_read(text, size, "/sys/fs/cgroup/%s", v2) < 0)
        proc_read(text, size, "/sys/fs/cgroup/%s", v1);
}

static int64_t cgroup_number(const char *v2, const char *v1)
{
    char text[64];
    read_cgroup(text, sizeof text, v2, v1);
    return strtoll(text, NULL, 10);
}

int limits_verify(const struct limits *limits, struct error *err)
{
    const double cpu_period_us = 100000;
    const char *broken = NULL;
    if (limits->memory &&
        !same_in_pages(cgroup_number("memory.max", "memory/memory.limit_in_bytes"), limits->memory))
        broken = "--memory";
    if (limits->pids && cgroup_number("pids.max", "pids/pids.max") != limits->pids + AGENT_PIDS)
        broken = "--pids";
    if (limits->cpus > 0 && fabs((double)cgroup_number("cpu.max", "cpu/cpu.cfs_quota_us") -
                                 limits->cpus * cpu_period_us) > 2)
        broken = "--cpus";
    if (broken)
        return error_set(err, ERROR_UNSUPPORTED,
                         "the engine did not set %s: its kernel may lack that cgroup controller",
                         broken);
    return verify_shm(limits, err);
}

bool limits_saw_oom_kill(void)
{
    char text[512];
    read_cgroup(text, sizeof text, "memory.events", "memory/memory.oom_control");
    return proc_field(text, "oom_kill ", 10) > 0;
}
