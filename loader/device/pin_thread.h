/* What the pin thread shares with the consumer. It never holds the lock during a CUDA call, so a
 * stuck call blocks nobody. */
#pragma once

#include "loader/device/gpu.h"

#include <pthread.h>

enum phase {
    PHASE_OPENING,
    PHASE_RUNNING,
    PHASE_STOPPED, /* the ring is given up; the batches that were taken live on */
    PHASE_ENDED,
};

struct transfer {
    const void *samples, *labels;
    size_t count;
    struct device_batch *batch; /* once it is enqueued */
};

struct device {
    struct gpu gpu; /* the pin thread's, but for what gpu_open and gpu_read leave there */
    pid_t owner;
    pthread_t thread;

    pthread_mutex_t lock; /* guards the rest, and each batch's `uses` and `next` while it is held */
    pthread_cond_t has_work, has_news;
    enum phase phase;
    int64_t busy_since; /* when the pin thread let go of the lock to call CUDA, or 0 */
    int64_t watched_at; /* when a consumer last looked at busy_since */
    bool must_stop, ring_is_free;
    bool failed;
    ll_error error; /* the first */
    size_t notices_read;

    size_t held;  /* batches that were taken and not released */
    size_t users; /* those, and the owner until device_close returns */
    struct device_batch *released;
    struct device_batch *reading;
    bool read_is_done;

    /* Transfer N is transfers[N % slots], and passes these counts from left to right. */
    size_t submitted, enqueued, completed, taken;
    struct transfer transfers[];
};

/* The argument is the device. */
void *pin_thread_run(void *argument);
