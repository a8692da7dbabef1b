/* A script that the suite runs, together with all that the script starts. Threads may each run
 * their own. */
#pragma once

#include "base/strings.h"

#include <sys/types.h>

enum {
    SCRIPT_CHANNEL = 42 /* the descriptor on which it can talk to us; scenario.bash knows it too */
};

/* Starts as {0}. */
struct script {
    pid_t pid; /* 0 once it has ended */
    int output, channel;
    struct text printed;  /* on stdout and stderr */
    struct text received; /* on the channel */
    int status;           /* as from wait */
};

#define AUTO_SCRIPT CLEANUP(script_free)

/* `variables` (K=V) are added to its environment. */
int script_start(struct script *script, const struct strings *command,
                 const struct strings *variables, struct error *err);
/* Waits until more comes on the channel (1) or it has ended (0). -1 after an interrupt. */
int script_listen(struct script *script, struct error *err);
/* Waits until it has ended. */
int script_finish(struct script *script, struct error *err);
/* If it still runs, ends it and all that it started. */
void script_free(struct script *script);

/* Runs a bash script whose last `count` lines are its answers. If it fails, its last line is the
 * error: ERROR_INPUT after status 2, else ERROR_SYSTEM. */
int script_ask(const struct strings *words, const struct strings *variables, size_t count,
               struct strings *answers, struct error *err);
