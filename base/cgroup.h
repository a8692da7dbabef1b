/* The limits of this process's control groups, of either version. A parent's limit binds too.
 * `root` is put before every path: "" for this machine. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#define UNKNOWN INT64_C(-1)
#define UNLIMITED INT64_MAX

struct cgroup_memory {
    int64_t limit, used, oom_kills;
    int64_t available; /* before some limit is met, with the page cache counted as free */
};

struct cgroup_pids {
    int64_t limit, limit_hits;
};

struct cgroup_memory cgroup_memory(const char *root);
struct cgroup_pids cgroup_pids(const char *root);
/* In CPUs: INFINITY if there is no quota, and NAN if that cannot be told. */
double cgroup_cpu_quota(const char *root);

struct cgroup_state {
    struct cgroup_memory memory;
    struct cgroup_pids pids;
    double cpu_quota;
    int64_t throttled; /* how long the quota has held the group back, in nanoseconds */
};

/* All of it, for the groups of any process; 0 is this one. */
struct cgroup_state cgroup_state(const char *root, pid_t pid);
