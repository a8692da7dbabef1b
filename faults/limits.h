/* The limits of a trial. But for /dev/shm, each is a number and a row of one table, from which its
 * option, its place in the record, its flag for Docker and the agent's check of it follow. */
#pragma once

#include "base/strings.h"
#include "base/units.h"

enum shm_kind {
    SHM_AMPLE,
    SHM_SIZED,
    SHM_READ_ONLY,
    SHM_ABSENT
};

enum {
    AGENT_PIDS = 1,        /* a container's limit has this much beyond --pids */
    CPU_PERIOD_US = 100000 /* `cpus` is the time that it may use in each such period */
};

/* 0 is no limit. */
struct limits {
    enum shm_kind shm;
    int64_t shm_bytes, nofile, memory, pids, cpus;
};

enum limit_unit {
    LIMIT_COUNT,
    LIMIT_BYTES,
    LIMIT_CPUS
};

struct limit_info {
    const char *name, *help;
    size_t offset; /* in struct limits */
    enum limit_unit unit;
    int64_t min, max;
    const char *docker_flags[3]; /* the value follows each */
    /* Where a container shows it, below /sys/fs/cgroup. NULL if it needs no container. */
    const char *cgroup_v2, *cgroup_v1;
    int64_t for_agent; /* what a container's limit has beyond it */
};

/* A NULL name ends it. */
extern const struct limit_info limit_table[];

static inline int64_t limit_get(const struct limits *limits, const struct limit_info *limit)
{
    return *(const int64_t *)((const char *)limits + limit->offset);
}

int limit_parse(const struct limit_info *limit, const char *text, int64_t *value,
                struct error *err);
/* What limit_parse reads. */
struct short_text limit_format(const struct limit_info *limit, int64_t value);
/* The first limit that is set and that only a container can have, or NULL. */
const struct limit_info *limits_needing_container(const struct limits *limits);

/* "64m", "ro" or "none". */
int limits_parse_shm(const char *text, struct limits *limits, struct error *err);
/* What limits_parse_shm reads; "" for an ample one. */
struct short_text limits_format_shm(const struct limits *limits);
/* Adds the flags of `docker run` that set them. An ample /dev/shm gets `ample_shm` bytes. */
void limits_add_docker_flags(const struct limits *limits, int64_t ample_shm, struct strings *words);
