/* Finds the container engine, and what a command line for it must look like. */
#pragma once

#include "base/error.h"

#include <stdbool.h>

struct engine {
    const char *program;
    bool podman;   /* whatever its command is called */
    bool rootless; /* it runs as this user, who is root in its containers */
    /* The field of --mount that leaves out what is mounted below a bind's source. NULL if rootless:
     * in a user namespace the kernel refuses to uncover what a mount hides. */
    const char *not_recursive;
};

/* Starts nothing. */
bool engine_is_installed(void);
/* The first of `docker` and `podman` that answers, or NULL with ERROR_UNSUPPORTED. They are asked
 * once in the life of a process, whichever thread comes first. */
const struct engine *engine_find(struct error *err);
