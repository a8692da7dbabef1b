/* Starts the programs that make a sandbox. Each gets a session of its own, so that Ctrl-C reaches
 * only loaderlab, which then ends the trial in order. */
#pragma once

#include "base/clock.h"
#include "base/strings.h"

#include <sys/types.h>

/* Descriptors that a program gets as 3, 4... Ours must all lie above those. */
struct lent_fds {
    const int *items;
    size_t count;
};

/* It reads nothing, and writes to `log`. Returns the PID, or -1 with errno. */
pid_t spawn_start(char *const *command, int log, struct lent_fds lent);
/* What a program wrote to `log`, on one line. */
void spawn_read_log(int log, struct text *said);

/* Long enough for a busy engine, but a stuck one does not hold a trial for ever. */
#define SPAWN_PATIENCE (300 * SECOND)

/* Waits for it, and kills it once `patience` has run out. */
bool spawn_succeeds(const char *const *command, int log, int64_t patience);
/* The same; `said` is replaced by what it wrote. */
#define SPAWN_AND_WAIT(said, ...) \
    spawn_and_wait((const char *const[]){__VA_ARGS__, NULL}, SPAWN_PATIENCE, said)
bool spawn_and_wait(const char *const *command, int64_t patience, struct text *said);
