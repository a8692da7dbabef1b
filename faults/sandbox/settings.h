/* Where a trial runs, and under which limits. All zeros is the default. */
#pragma once

#include "base/strings.h"
#include "base/units.h"

enum backend {
    BACKEND_AUTO,
    BACKEND_BWRAP,
    BACKEND_DOCKER,
    BACKEND_NONE
};

enum cuda_setting {
    CUDA_UNSET, /* as CUDA_AUTO if a CUDA fault is planned, else the machine as it is */
    CUDA_AUTO,  /* the GPU if there is one, else the stand-in */
    CUDA_REAL,
    CUDA_STAND_IN,
};

enum shm_kind {
    SHM_AMPLE,
    SHM_SIZED,
    SHM_READ_ONLY,
    SHM_ABSENT
};

enum {
    AGENT_PIDS = 1 /* a container's limit has this much beyond --pids */
};

/* 0 is no limit. */
struct limits {
    enum shm_kind shm;
    int64_t shm_bytes, nofile, memory, pids;
    double cpus;
};

struct sandbox_settings {
    struct limits limits;
    enum backend backend;
    enum cuda_setting cuda;
    const char *image, *gpus;
    struct strings mounts;   /* SRC:DST */
    struct strings writable; /* directories */
    struct strings env;      /* K=V */
    struct strings docker_args;
};

/* Indexed by their enums, NULL-terminated. */
extern const char *const backend_names[];
extern const char *const cuda_setting_names[];

void sandbox_settings_free(struct sandbox_settings *settings);
/* "64m", "ro" or "none". */
int limits_parse_shm(const char *text, struct limits *limits, struct error *err);
/* What limits_parse_shm reads; "" for an ample one. */
struct short_text limits_format_shm(const struct limits *limits);
/* Adds the flags of `docker run` that set them. An ample /dev/shm gets `ample_shm` bytes. */
void limits_add_docker_flags(const struct limits *limits, int64_t ample_shm, struct strings *words);
/* Splits --mount's SRC[:DST]. Returns SRC, which the caller frees; `target` is DST, or NULL. */
NEVER_NULL char *mount_split(const char *spec, const char **target);

/* Whether this machine has a device that the CUDA driver could open. */
bool machine_has_gpu(void);
