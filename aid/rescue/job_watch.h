/* Tells the keeper when the last process that could call it has gone.
 *
 * It watches one process at a time: first the command, then any that has the key in its
 * environment. A pipe that they all inherit would not do, since Python closes it in its children.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum {
    JOB_POLL_MS = 200
};

struct job_watch {
    pid_t pid;
    int pidfd; /* readable at its end; -1 on a kernel without, where one asks every so often */
    int64_t next_look;
};

struct job_watch job_watch_start(pid_t pid);
/* Moves on to another process if this one has ended. False if there is none. */
bool job_is_running(struct job_watch *watch, bool pidfd_readable, const char *key);
