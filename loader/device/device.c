/* The consumer's side of the device. Nothing here calls CUDA, and every wait has an end. */
#include "loader/device/pin_thread.h"

#include "base/clock.h"
#include "loader/common/fail.h"
#include "loader/common/thread.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DEFAULT_PATIENCE (60 * SECOND)
#define NO_DEADLINE INT64_MAX

/* A forked child has no pin thread, and may have inherited the lock held. */
static bool is_inherited(const struct device *device)
{
    return device->owner != getpid();
}

static int fail_inherited(ll_error *err)
{
    return loader_fail(err, LL_E_DEVICE, NULL,
                       "this CUDA loader belongs to the process from which this one was forked. "
                       "Start this process with spawn, and open a loader in it.");
}

/* Unlocks, and returns 0 or the first error. */
static int unlock_with_result(struct device *device, ll_error *err)
{
    bool failed = device->failed;
    if (failed)
        *err = device->error;
    pthread_mutex_unlock(&device->lock);
    return failed ? -1 : 0;
}

/* A long gap since the last look is not held against the call: the job may have been suspended. */
static void watch_call(struct device *device, int64_t now, int64_t longest_gap)
{
    int64_t seen_at =
        device->watched_at > device->busy_since ? device->watched_at : device->busy_since;
    if (device->busy_since && now - seen_at > longest_gap)
        device->busy_since += now - seen_at - longest_gap;
    device->watched_at = now;
}

/* Waits once for the pin thread. False at the deadline, or if it is stuck, which is an error. */
static bool await_news(struct device *device, int64_t deadline)
{
    int64_t now = clock_now(), patience = device->gpu.config.patience, tick = patience / 8;
    watch_call(device, now, 2 * tick);
    int64_t stuck_at = (device->busy_since ? device->busy_since : now) + patience;
    if (now >= stuck_at && !device->failed) {
        device->failed = true;
        loader_fail(&device->error, LL_E_DEVICE, NULL,
                    "a CUDA call has not returned for %.1f s. The GPU or its driver may be hung: "
                    "check nvidia-smi and dmesg, and restart the process.",
                    to_seconds(patience));
        pthread_cond_broadcast(&device->has_news);
    }
    int64_t until = deadline < stuck_at ? deadline : stuck_at;
    if (now >= until)
        return false;
    struct timespec time = to_timespec(until < now + tick ? until : now + tick);
    pthread_cond_timedwait(&device->has_news, &device->lock, &time);
    return true;
}

static bool await_phase(struct device *device, enum phase phase)
{
    while (device->phase < phase)
        if (!await_news(device, NO_DEADLINE))
            return false;
    return true;
}

static void free_device(struct device *device)
{
    pthread_cond_destroy(&device->has_work);
    pthread_cond_destroy(&device->has_news);
    pthread_mutex_destroy(&device->lock);
    free(device);
}

/* Unlocks. The last user waits for the pin thread, so that no CUDA call races with exit. */
static void leave(struct device *device)
{
    bool is_last = --device->users == 0;
    bool has_ended = is_last && await_phase(device, PHASE_ENDED);
    pthread_mutex_unlock(&device->lock);
    if (has_ended) {
        pthread_join(device->thread, NULL);
        free_device(device);
    } else if (is_last) {
        pthread_detach(device->thread); /* it may yet return from CUDA, so its state must stay */
    }
}

static struct device *create_device(const struct device_config *config)
{
    struct device *device = calloc(1, sizeof *device + config->slots * sizeof(struct transfer));
    if (!device)
        return NULL;
    device->gpu.config = *config;
    if (config->patience <= 0)
        device->gpu.config.patience = DEFAULT_PATIENCE;
    device->owner = getpid();
    device->users = 1;
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&device->has_news, &monotonic);
    pthread_cond_init(&device->has_work, &monotonic);
    pthread_condattr_destroy(&monotonic);
    pthread_mutex_init(&device->lock, NULL);
    return device;
}

struct device *device_open(const struct device_config *config, bool *ring_is_free, ll_error *err)
{
    *ring_is_free = true;
    struct device *device = create_device(config);
    if (!device || thread_start(&device->thread, pin_thread_run, device) < 0) {
        loader_fail_errno(err, LL_E_RESOURCE, NULL, "cannot start the pin thread");
        if (device)
            free_device(device);
        return NULL;
    }
    pthread_mutex_lock(&device->lock);
    await_phase(device, PHASE_RUNNING);
    if (unlock_with_result(device, err) == 0)
        return device;
    *ring_is_free = device_close(device);
    return NULL;
}

int device_submit(struct device *device, const void *samples, const void *labels, size_t count,
                  ll_error *err)
{
    if (is_inherited(device))
        return fail_inherited(err);
    const struct device_config *config = &device->gpu.config;
    pthread_mutex_lock(&device->lock);
    if (!count || count > config->batch_size ||
        device->submitted - device->taken == config->slots) {
        pthread_mutex_unlock(&device->lock);
        return loader_fail(err, LL_E_ARGUMENT, NULL, "the device has no slot for %zu samples",
                           count);
    }
    size_t slot = device->submitted++ % config->slots;
    struct transfer *transfer = &device->transfers[slot];
    *transfer = (struct transfer){.samples = samples, .count = count};
    if (labels && config->label_bytes)
        transfer->labels =
            memcpy(device->gpu.host_labels + slot * config->batch_size * config->label_bytes,
                   labels, count * config->label_bytes);
    pthread_cond_signal(&device->has_work);
    return unlock_with_result(device, err);
}

int device_take(struct device *device, int64_t timeout, struct device_batch **batch, ll_error *err)
{
    if (is_inherited(device))
        return fail_inherited(err);
    int64_t now = clock_now();
    int64_t deadline = timeout < NO_DEADLINE - now ? now + timeout : NO_DEADLINE;
    pthread_mutex_lock(&device->lock);
    while (!device->failed && device->taken == device->completed)
        if (!await_news(device, deadline))
            break;
    bool is_ready = !device->failed && device->taken < device->completed;
    if (is_ready) {
        *batch = device->transfers[device->taken++ % device->gpu.config.slots].batch;
        device->held++;
        device->users++;
    }
    return unlock_with_result(device, err) < 0 ? -1 : is_ready;
}

const char *device_next_notice(struct device *device)
{
    if (is_inherited(device))
        return NULL;
    pthread_mutex_lock(&device->lock);
    bool has_more = device->notices_read < device->gpu.notice_count;
    const char *notice = has_more ? device->gpu.notices[device->notices_read++] : NULL;
    pthread_mutex_unlock(&device->lock);
    return notice;
}

bool device_close(struct device *device)
{
    if (!device || is_inherited(device))
        return true;
    pthread_mutex_lock(&device->lock);
    device->must_stop = true;
    pthread_cond_signal(&device->has_work);
    bool ring_is_free = await_phase(device, PHASE_STOPPED) && device->ring_is_free;
    leave(device);
    return ring_is_free;
}

void *device_batch_data(const struct device_batch *batch)
{
    return batch->memory;
}

void *device_batch_labels(const struct device_batch *batch)
{
    return batch->labels;
}

static void add_use(struct uses *uses, cuda_stream stream)
{
    for (size_t i = 0; i < uses->count; i++)
        if (uses->streams[i] == stream)
            return;
    if (uses->count < MAX_USES)
        uses->streams[uses->count++] = stream;
    else
        uses->overflowed = true;
}

void device_batch_use_on(struct device_batch *batch, uintptr_t stream)
{
    if (is_inherited(batch->device))
        return;
    /* The pin thread cannot name another thread's default stream, but the legacy stream waits for
     * all of them. */
    bool is_default = stream <= (uintptr_t)CUDA_PER_THREAD_STREAM;
    pthread_mutex_lock(&batch->device->lock);
    add_use(&batch->uses, is_default ? CUDA_LEGACY_STREAM : (cuda_stream)stream);
    pthread_mutex_unlock(&batch->device->lock);
}

/* The pin thread writes only to its own buffer, so a call that returns late harms nothing. */
int device_batch_read(struct device_batch *batch, void *destination, ll_error *err)
{
    struct device *device = batch->device;
    if (is_inherited(device))
        return fail_inherited(err);
    pthread_mutex_lock(&device->lock);
    while (!device->failed && device->reading)
        await_news(device, NO_DEADLINE);
    device->reading = batch;
    device->read_is_done = false;
    pthread_cond_signal(&device->has_work);
    while (!device->failed && !device->read_is_done)
        await_news(device, NO_DEADLINE);
    if (unlock_with_result(device, err) < 0)
        return -1;

    memcpy(destination, device->gpu.read_back,
           batch->count * sample_bytes(&device->gpu.config.format));
    pthread_mutex_lock(&device->lock);
    device->reading = NULL;
    pthread_cond_broadcast(&device->has_news);
    pthread_mutex_unlock(&device->lock);
    return 0;
}

void device_batch_release(struct device_batch *batch)
{
    if (!batch || is_inherited(batch->device))
        return;
    struct device *device = batch->device;
    pthread_mutex_lock(&device->lock);
    batch->next = device->released;
    device->released = batch;
    device->held--;
    pthread_cond_signal(&device->has_work);
    leave(device);
}
