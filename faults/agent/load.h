/* Tells the host's pool of jobs what the subject takes of the machine: IDLE_FILE exists while it
 * only waits. */
#pragma once

#include "observe/usage.h"

#include <stdbool.h>

/* Starts as {.idle_path}. */
struct load {
    char *idle_path;
    struct usage last;
    int64_t next_look_at;
    bool idle;
};

/* Cheap enough for every tick. */
void load_report(struct load *load, int64_t now);
