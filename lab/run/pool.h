/* The pool of jobs. An experiment hands it tasks, each of which gets a thread and runs its trials
 * in turn.
 *
 * By default as many tasks work at once as there are CPUs, as far as memory allows. A task whose
 * trial only waits, as for a hang to be certain, gives its CPU to another. */
#pragma once

#include "base/error.h"

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct pool {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    int64_t cpus, most;         /* the most tasks that may work, and that may exist */
    int64_t memory, trial_peak; /* what trials may take together, and the most that one took */

    int64_t tasks, waiting;  /* of the tasks, so many need no CPU just now */
    int64_t tickets, served; /* of pool_await_cpu: given out, and done with */
    int64_t started;         /* tasks ever */
    int64_t trials, alone;   /* trials that run, and trials that run or wait to run alone */
};

/* One trial's stay in the pool. */
struct place {
    struct pool *pool;
    bool alone, waiting, had_company;
    int64_t started;          /* the pool's, when it came */
    struct warm_starts *warm; /* the runner's, for the runs of this trial; may be NULL */
};

enum {
    POOL_ENOUGH = 1 /* from a task: start no more */
};

typedef int pool_task(void *context, size_t index, struct error *err);

/* Exactly `jobs` tasks at a time; with 0, the default. */
struct pool pool_make(int64_t jobs);
/* Starts task 0, 1... below `count`. After an error or an interrupt it starts no more, waits for
 * the rest, and gives the first error. */
int pool_run(struct pool *pool, size_t count, pool_task *task, void *context, struct error *err);

/* Waits until a trial may start. One that is `alone` has the machine to itself. */
struct place pool_enter(struct pool *pool, bool alone);
void pool_set_waiting(struct place *place, bool waiting);
/* Ends a wait between two runs. Many such end at once, so they take turns for the CPUs. */
void pool_await_cpu(struct place *place);
/* `memory` is the most that the trial took, or 0. Returns whether it had to share the machine. */
bool pool_leave(struct place *place, int64_t memory);
