#include "lab/run/pool.h"

#include "base/alloc.h"
#include "base/interrupt.h"
#include "base/machine.h"

#include <errno.h>
#include <stdlib.h>

enum {
    /* If all that wait go on at once, the CPUs are overbooked by no more than this. */
    TASKS_PER_CPU = 8
};

struct batch {
    struct pool *pool;
    pool_task *task;
    void *context;
    int result;
    struct error *err;
};

struct job {
    struct batch *batch;
    size_t index;
};

struct pool pool_make(int64_t jobs)
{
    int64_t cpus = (int64_t)(machine_usable_cpus() + 0.99);
    /* Half, since a trial under faults may take more than those before it did. */
    return (struct pool){.lock = PTHREAD_MUTEX_INITIALIZER,
                         .changed = PTHREAD_COND_INITIALIZER,
                         .cpus = jobs ? jobs : cpus,
                         .most = jobs ? jobs : cpus * TASKS_PER_CPU,
                         .memory = jobs ? 0 : machine_available_memory() / 2 + 1};
}

static void announce_and_unlock(struct pool *pool)
{
    pthread_cond_broadcast(&pool->changed);
    pthread_mutex_unlock(&pool->lock);
}

/* Until a trial has shown how much memory it takes, there is room for no second. */
static bool has_room(const struct pool *pool)
{
    bool fits =
        !pool->memory || (pool->trial_peak && (pool->tasks + 1) * pool->trial_peak <= pool->memory);
    return pool->tasks == 0 || (fits && !pool->alone && pool->tasks < pool->most &&
                                pool->tasks - pool->waiting < pool->cpus);
}

static void *work(void *argument)
{
    struct job job = *(struct job *)argument;
    struct batch *batch = job.batch;
    free(argument);
    struct error err;
    int result = batch->task(batch->context, job.index, &err);
    pthread_mutex_lock(&batch->pool->lock);
    if (result && batch->result >= 0) {
        batch->result = result;
        if (result < 0)
            *batch->err = err;
    }
    batch->pool->tasks--;
    announce_and_unlock(batch->pool);
    return NULL;
}

static int start(struct batch *batch, size_t index)
{
    struct job *job = xcalloc(1, sizeof *job);
    *job = (struct job){batch, index};
    pthread_t thread;
    if ((errno = pthread_create(&thread, NULL, work, job))) {
        free(job);
        return error_errno(batch->err, ERROR_SYSTEM, "cannot start a thread for a trial");
    }
    pthread_detach(thread);
    batch->pool->tasks++;
    batch->pool->started++;
    return 0;
}

int pool_run(struct pool *pool, size_t count, pool_task *task, void *context, struct error *err)
{
    struct batch batch = {pool, task, context, 0, err};
    pthread_mutex_lock(&pool->lock);
    for (size_t next = 0; (next < count && batch.result == 0) || pool->tasks > 0;) {
        if (next == count || batch.result || !has_room(pool))
            pthread_cond_wait(&pool->changed, &pool->lock);
        else if (interrupt_check(err) < 0 || start(&batch, next++) < 0)
            batch.result = -1;
    }
    pthread_mutex_unlock(&pool->lock);
    return batch.result < 0 ? -1 : 0;
}

struct place pool_enter(struct pool *pool, bool alone)
{
    pthread_mutex_lock(&pool->lock);
    pool->alone += alone;
    pool->waiting++;
    pthread_cond_broadcast(&pool->changed);
    while (alone ? pool->trials > 0 || pool->tasks > pool->waiting : pool->alone > 0)
        pthread_cond_wait(&pool->changed, &pool->lock);
    pool->waiting--;
    pool->trials++;
    struct place place = {pool, alone, false, pool->tasks > 1, pool->started, NULL};
    pthread_mutex_unlock(&pool->lock);
    return place;
}

void pool_set_waiting(struct place *place, bool waiting)
{
    pthread_mutex_lock(&place->pool->lock);
    place->pool->waiting += waiting - place->waiting;
    place->waiting = waiting;
    announce_and_unlock(place->pool);
}

void pool_await_cpu(struct place *place)
{
    struct pool *pool = place->pool;
    pthread_mutex_lock(&pool->lock);
    pool->waiting -= place->waiting;
    place->waiting = false;
    for (int64_t ticket = pool->tickets++;
         ticket != pool->served ||
         pool->tasks - pool->waiting - (pool->tickets - pool->served) >= pool->cpus;)
        pthread_cond_wait(&pool->changed, &pool->lock);
    pool->served++;
    announce_and_unlock(pool);
}

bool pool_leave(struct place *place, int64_t memory)
{
    struct pool *pool = place->pool;
    pool_set_waiting(place, false);
    pthread_mutex_lock(&pool->lock);
    pool->trials--;
    pool->alone -= place->alone;
    if (memory > pool->trial_peak)
        pool->trial_peak = memory;
    bool competed = !place->alone && (place->had_company || pool->started != place->started);
    announce_and_unlock(pool);
    return competed;
}
