/* Where a trial runs, and under which limits. All zeros is the default. */
#pragma once

#include "faults/limits.h"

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

struct sandbox_settings {
    struct limits limits;
    enum backend backend;
    enum cuda_setting cuda;
    const char *image, *gpus;
    struct strings mounts;   /* SRC:DST */
    struct strings writable; /* directories */
    struct strings env;      /* K=V */
    struct strings docker_args;
    const char *serve; /* a directory or a URL; may be NULL */
    int64_t page_size; /* of its listings; 0 for the usual */
    bool is_rehearsal; /* like a control, it leaves nothing in the writable directories */
};

/* Indexed by their enums, NULL-terminated. */
extern const char *const backend_names[];
extern const char *const cuda_setting_names[];

void sandbox_settings_free(struct sandbox_settings *settings);
/* Splits --mount's SRC[:DST]. Returns SRC, which the caller frees; `target` is DST, or NULL. */
NEVER_NULL char *mount_split(const char *spec, const char **target);

/* The host's name for a path that the subject sees. The caller frees it. */
NEVER_NULL char *sandbox_host_path(const struct sandbox_settings *settings, const char *path);

/* That of --serve; NULL for none, and for a URL. */
const char *sandbox_served_directory(const struct sandbox_settings *settings);

/* Whether this machine has a device that the CUDA driver could open. */
bool machine_has_gpu(void);
