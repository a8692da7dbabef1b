/* Each backend turns a view and a launch into the command line that starts the agent. */
#pragma once

#include "faults/sandbox/engine.h"
#include "faults/sandbox/view.h"

/* With `agent_mounts` the mounts go into the plan, and any version of bubblewrap will do. But it
 * must lend the agent capabilities, which a setuid one or an AppArmor profile may forbid. */
int bwrap_command(const struct view *view, const struct launch *launch, bool agent_mounts,
                  struct plan *plan, struct strings *command, struct error *err);
/* ERROR_UNSUPPORTED, with its own words, if it cannot make even the simplest sandbox. */
int bwrap_check(struct error *err);

/* It has no view: `store` takes its copies, and the plan says where they are. */
int none_command(const struct launch *launch, const char *store, const char *files,
                 struct plan *plan, struct strings *command, struct error *err);

struct container {
    const struct engine *engine;
    const struct view *view;
    char *name;
};

#define AUTO_CONTAINER CLEANUP(container_free)

int docker_command(const struct launch *launch, const struct view *view,
                   struct container *container, struct strings *command, struct error *err);
/* Whether the engine reports an OOM kill in the container since `started`. */
bool docker_saw_oom_kill(const struct container *container, time_t started);
/* If the source of a mount goes between a container's creation and its start, `docker run --rm`
 * waits for ever for its removal. `context` is the container, which this then removes. */
void docker_release(const void *context);
/* For a container whose agent did not end in order; others remove themselves. */
void docker_remove(const struct container *container);
/* `directory` is the view's store. */
void docker_remove_overlays(const struct container *container, const char *directory);
void container_free(struct container *container);
