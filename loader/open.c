/* Opening a loader puts its parts together, and closing takes them apart. */
#include "loader/common/fail.h"
#include "loader/loader.h"
#include "loader/options.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LEAST_DEVICE_PATIENCE (5 * SECOND)

enum {
    LEAST_RING_BATCHES = 4,
    CALLERS_BATCHES = 2, /* the one in use, and the one before it that Python still holds */
    CELLS_PER_WORKER = 4,
    LEAST_SKIP_CAP = 64,
};

static int plan_order(struct job_context *context, const struct settings *settings,
                      uint64_t samples, ll_error *err)
{
    const ll_options *options = &settings->options;
    context->order = (struct order){.samples = samples,
                                    .seed = options->seed,
                                    .batch_size = (uint64_t)options->batch_size,
                                    .rank = (uint64_t)options->rank,
                                    .world_size = (uint64_t)options->world_size,
                                    .shuffle = options->shuffle,
                                    .drop_last = options->drop_last};
    uint64_t places = order_places(&context->order);
    if (places == 0)
        return loader_fail(err, LL_E_ARGUMENT, NULL,
                           "drop_last leaves nothing: each rank has %" PRIu64
                           " samples, and a batch takes %d",
                           samples / context->order.world_size, options->batch_size);
    context->format = settings->format;
    context->rules.augment = settings->augment;
    context->skips_bad = options->on_bad == LL_ON_BAD_SKIP;
    context->max_skips = options->max_skips >= 0        ? (uint64_t)options->max_skips
                         : places / 10 > LEAST_SKIP_CAP ? places / 10
                                                        : LEAST_SKIP_CAP;
    return 0;
}

static struct ring_plan plan_ring(const struct settings *settings, const struct order *order)
{
    const ll_options *options = &settings->options;
    uint32_t cells = order_batch_size(order, (struct position){0});
    uint32_t workers = (uint32_t)options->workers;
    uint32_t slots = CALLERS_BATCHES + (CELLS_PER_WORKER * workers + cells - 1) / cells;
    return (struct ring_plan){
        .image = {.format = settings->device < 0 ? settings->format
                                                 : device_ring_format(&settings->format),
                  .interpolation = options->interpolation,
                  .crop_fraction = options->crop_fraction,
                  .exif_orientation = options->exif_orientation,
                  .scaled_decode = options->scaled_decode},
        .seed = options->seed,
        .slots = options->ring_batches > 0    ? (uint32_t)options->ring_batches
                 : slots > LEAST_RING_BATCHES ? slots
                                              : LEAST_RING_BATCHES,
        .slot_cells = cells,
        .seats = workers + 1,
    };
}

/* The index moves into the ring, where one copy serves the consumer and workers of every kind. */
static int open_dataset(ll_loader *loader, const char *path, const struct settings *settings,
                        bool starts_early, ll_error *err)
{
    const ll_options *options = &settings->options;
    struct job_context *context = &loader->pipeline.context;
    const struct source_options lists = {.root = options->root,
                                         .encoding = options->encoding,
                                         .label = options->label,
                                         .where = options->where,
                                         .classes = options->classes};
    struct source *built = source_open(path, &lists, err);
    if (built && plan_order(context, settings, source_count(built), err) == 0) {
        size_t bytes;
        const void *index = source_index(built, &bytes);
        struct ring_plan plan = plan_ring(settings, &context->order);
        plan.index_bytes = bytes;
        loader->ring = ring_create(&plan, starts_early ? 1 : plan.slots, index, options->transport,
                                   options->mode == LL_MODE_SPAWN, &loader->events, err);
    }
    source_close(built);
    if (!loader->ring)
        return -1;
    loader->source = source_attach(loader->ring->index, loader->ring->plan.index_bytes, err);
    context->ring = loader->ring;
    context->source = loader->source;
    if (!loader->source || source_claim_classes(loader->source, err) < 0)
        return -1;
    if (source_notice(loader->source))
        events_notice(&loader->events, LL_EVENT_DEGRADED, LL_E_DATASET, path, "%s",
                      source_notice(loader->source));
    return 0;
}

static int start_workers(ll_loader *loader, const ll_options *options, ll_error *err)
{
    struct pool_config config = {.ring = loader->ring,
                                 .source = loader->source,
                                 .events = &loader->events,
                                 .mode = options->mode,
                                 .workers = options->workers,
                                 .timeout = options->worker_timeout_ms * MILLISECOND};
    loader->pipeline.epochs = options->epochs;
    if (pipeline_init(&loader->pipeline, err) < 0)
        return -1;
    loader->pipeline.pool = pool_open(&config, err);
    if (!loader->pipeline.pool)
        return -1;
    pipeline_fill(&loader->pipeline, 0);
    return 0;
}

/* The workers decode meanwhile. */
static int reserve_other_slots(ll_loader *loader)
{
    while (loader->ring->reserved_slots < loader->ring->plan.slots) {
        if (ring_reserve_slot(loader->ring) < 0)
            return -1;
        pipeline_fill(&loader->pipeline, 0);
    }
    return 0;
}

static int open_device(ll_loader *loader, const struct settings *settings, ll_error *err)
{
    const struct ring *ring = loader->ring;
    int64_t timeout = settings->options.worker_timeout_ms * MILLISECOND;
    struct device_config config = {
        .index = settings->device,
        .format = settings->format,
        .batch_size = ring->plan.slot_cells,
        .label_bytes = batch_label_bytes(loader->source),
        .ring = ring->pixels,
        .ring_bytes = ring->segment.bytes - (size_t)(ring->pixels - ring->segment.base),
        .slots = ring->plan.slots,
        .patience =
            timeout > 0 && timeout < LEAST_DEVICE_PATIENCE ? LEAST_DEVICE_PATIENCE : timeout,
    };
    bool ring_is_free;
    struct device *device = device_open(&config, &ring_is_free, err);
    if (!ring_is_free)
        ring_retain(loader->ring); /* for ever: a stuck call may yet register it */
    if (!device)
        return -1;
    loader->pipeline.device = device;
    for (const char *notice; (notice = device_next_notice(device));)
        events_notice(&loader->events, LL_EVENT_DEGRADED, LL_E_DEVICE, NULL, "%s", notice);
    return 0;
}

/* NULL if it fails. */
static ll_loader *start_loader(const char *path, const struct settings *settings, bool starts_early,
                               ll_error *err)
{
    ll_loader *loader = calloc(1, sizeof *loader);
    if (!loader) {
        loader_fail_errno(err, LL_E_RESOURCE, NULL, "cannot allocate a loader");
        return NULL;
    }
    loader->owner = getpid();
    loader->is_eval_by_default =
        settings->augment == LL_AUGMENT_EVAL && settings->options.augment == LL_AUGMENT_AUTO;
    loader->pipeline.device_index = settings->device;
    if (open_dataset(loader, path, settings, starts_early, err) == 0 &&
        start_workers(loader, &settings->options, err) == 0)
        return loader;
    ll_close(loader);
    return NULL;
}

ll_loader *ll_open(const char *path, const ll_options *options, ll_error *err)
{
    struct settings settings;
    if (!path || !*path) {
        loader_fail(err, LL_E_ARGUMENT, NULL, "the dataset's path is empty");
        return NULL;
    }
    if (settings_resolve(&settings, options, err) < 0)
        return NULL;
    ll_loader *loader = start_loader(path, &settings, true, err);
    if (loader && reserve_other_slots(loader) < 0) {
        /* Only a ring that no worker has yet can go to another transport. The dataset is
         * indexed again, since a copy kept for this rare case would stay in each forked worker. */
        ll_close(loader);
        loader = start_loader(path, &settings, false, err);
    }
    /* Workers come before the device, while forking them is still safe. */
    if (!loader || settings.device < 0 || open_device(loader, &settings, err) == 0)
        return loader;
    ll_close(loader);
    return NULL;
}

static void stop_work(ll_loader *loader)
{
    bool workers_ended = pool_close(loader->pipeline.pool);
    if (loader->pipeline.device && !device_close(loader->pipeline.device))
        ring_retain(loader->ring); /* for ever: a stuck copy may still read it */
    else if (workers_ended && loader->ring)
        ring_shrink(loader->ring);
}

void ll_close(ll_loader *loader)
{
    if (!loader)
        return;
    source_release_classes(loader->source);
    if (loader->owner == getpid())
        stop_work(loader);
    else
        pool_abandon(loader->pipeline.pool);
    pipeline_free(&loader->pipeline);
    events_clear(&loader->events);
    source_close(loader->source);
    ring_release(loader->ring);
    free(loader);
}
