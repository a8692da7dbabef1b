/* Named objects, as the keeper holds them. Async-signal-safe, and no cancellation point. */
#pragma once

#include "aid/rescue/protocol.h"

#include <sys/types.h>

struct object_spec {
    int flags; /* as for open */
    mode_t mode;
    const void *contents; /* a new object has these before anyone else can open it */
    size_t length;
};

/* In errno, when the keeper cannot be reached. */
#define KEEPER_GONE ECONNREFUSED

/* A descriptor with an open file description of its own, or -1 with errno. A name that /dev/shm has
 * gets no second object: O_CREAT is then cleared in `spec`, so that the caller looks there next. */
int client_open(struct request *request, struct object_spec *spec);
/* The same for a new object that gets no name. */
int client_make_unnamed(const struct request *request, const struct object_spec *spec);
/* The name goes from the keeper, or else through `unlink_outside`. 0, or -1 with errno. */
int client_unlink(struct request *request, int (*unlink_outside)(const char *), const char *name);
