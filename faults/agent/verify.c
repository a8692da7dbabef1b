#include "faults/agent/verify.h"

#include "base/units.h"
#include "faults/agent/shm.h"
#include "observe/proc.h"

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
    for (const struct limit_info *limit = limit_table; limit->name; limit++) {
        int64_t wanted = limit_get(limits, limit);
        if (!wanted || !limit->cgroup_v2)
            continue;
        int64_t actual = cgroup_number(limit->cgroup_v2, limit->cgroup_v1) - limit->for_agent;
        /* An engine may round a CPU quota down. */
        if (limit->unit == LIMIT_BYTES ? !same_in_pages(actual, wanted)
                                       : llabs(actual - wanted) > (limit->unit == LIMIT_CPUS))
            return error_set(err, ERROR_UNSUPPORTED,
                             "the engine did not set --%s: its kernel may lack that cgroup "
                             "controller",
                             limit->name);
    }
    return verify_shm(limits, err);
}

bool limits_saw_oom_kill(void)
{
    char text[512];
    read_cgroup(text, sizeof text, "memory.events", "memory/memory.oom_control");
    return proc_field(text, "oom_kill ", 10) > 0;
}
