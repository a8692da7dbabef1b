/* Each backend turns a view and a launch into the command line that starts the agent. */
#pragma once

#include "faults/sandbox/engine.h"
#include "faults/sandbox/view.h"

int bwrap_command(const struct launch *launch, const struct view *view, struct strings *command,
                  struct error *err);

struct container {
    const struct engine *engine;
    char *name;
};

#define AUTO_CONTAINER CLEANUP(container_free)

/* `directory` takes what the container writes to its overlays. */
int docker_command(const struct launch *launch, const struct view *view, const char *directory,
                   struct container *container, struct strings *command, struct error *err);
/* Whether the engine reports an OOM kill in the container since `started`. */
bool docker_saw_oom_kill(const struct container *container, time_t started);
/* For a container whose agent did not end in order; others remove themselves. */
void docker_remove(const struct container *container);
void docker_remove_overlays(const struct container *container, const char *directory);
void container_free(struct container *container);
