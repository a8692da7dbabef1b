/* Hands over the batches in order, and keeps the caller's position among them. */
#include "loader/common/fail.h"
#include "loader/loader.h"
#include "loader/state.h"

#include <inttypes.h>
#include <unistd.h>

static int check_owner(const ll_loader *loader, ll_error *err)
{
    if (loader->owner == getpid())
        return 0;
    return loader_fail(err, LL_E_ARGUMENT, NULL,
                       "this loader belongs to process %d, which forked: open a new one here",
                       loader->owner);
}

/* A dataset that is mostly bad is a mistake to report, not something to train on. */
static int admit_skips(ll_loader *loader, const struct job *job, ll_error *err)
{
    const struct job_context *context = &loader->pipeline.context;
    uint64_t skips = loader->epoch_skips + job->skip_count;
    if (skips > context->max_skips)
        return loader_fail(err, LL_E_SKIPS, job->error.path,
                           "%" PRIu64 " samples of this epoch are bad, and at most %" PRIu64
                           " may be skipped. `loaderlab scan` lists them, and --max-skips raises "
                           "the cap. The last: %s",
                           skips, context->max_skips, job->error.message);
    if (skips == context->order.samples)
        return loader_fail(err, LL_E_SKIPS, job->error.path, "every sample is bad. The last: %s",
                           job->error.message);
    return 0;
}

/* Moves past the job that is ready. */
static int deliver(ll_loader *loader, ll_batch **batch, ll_error *err)
{
    struct job *job = pipeline_oldest(&loader->pipeline);
    uint32_t skip_count = job->skip_count;
    if (admit_skips(loader, job, err) < 0)
        return -1;
    struct events skips = {0};
    events_adopt(&skips, &job->skips);
    if (pipeline_deliver(&loader->pipeline, batch, err) < 0) {
        events_clear(&skips);
        return -1;
    }
    events_adopt(&loader->events, &skips);
    loader->epoch_skips += skip_count;
    loader->info.skipped += skip_count;
    loader->position = order_next(&loader->pipeline.context.order, loader->position);
    return 0;
}

static ll_next_result await_batch(ll_loader *loader, int64_t deadline, ll_batch **batch,
                                  ll_error *err)
{
    struct pipeline *pipeline = &loader->pipeline;
    for (bool is_first = true;; is_first = false) {
        pipeline_fill(pipeline, loader->position.epoch);
        if (*batch)
            return LL_NEXT_BATCH;
        if (loader->position.batch == order_batches(&pipeline->context.order)) {
            loader->position = (struct position){.epoch = loader->position.epoch + 1};
            loader->epoch_skips = 0;
            return LL_NEXT_END;
        }
        int64_t left = deadline - clock_now();
        if (left <= 0 && !is_first)
            return LL_NEXT_TIMEOUT;
        if (pool_tend(pipeline->pool, err) < 0)
            return LL_NEXT_ERROR;
        int ready = pipeline_poll(pipeline,
                                  left < 0           ? 0
                                  : left < POOL_TICK ? left
                                                     : POOL_TICK,
                                  err);
        if (ready < 0 || (ready > 0 && deliver(loader, batch, err) < 0))
            return LL_NEXT_ERROR;
    }
}

ll_next_result ll_next(ll_loader *loader, int timeout_ms, ll_batch **batch, ll_error *err)
{
    *batch = NULL;
    if (loader->events_were_offered)
        events_clear(&loader->events);
    loader->events_were_offered = true;
    if (check_owner(loader, err) < 0)
        return LL_NEXT_ERROR;
    ll_next_result result = LL_NEXT_ERROR;
    if (loader->failure.code == LL_OK) {
        int64_t deadline = timeout_ms < 0 ? INT64_MAX : clock_now() + timeout_ms * MILLISECOND;
        result = await_batch(loader, deadline, batch, err);
        if (result == LL_NEXT_ERROR)
            loader->failure = *err;
    } else {
        *err = loader->failure;
    }
    return result;
}

const ll_event *ll_next_event(ll_loader *loader)
{
    return events_take(&loader->events);
}

/* Returns whether that changes the samples. */
static bool use_old_defaults(ll_loader *loader, bool wanted)
{
    struct job_context *context = &loader->pipeline.context;
    bool has_zero_labels = source_zero_missing_labels(loader->source, wanted);
    wanted = wanted && (loader->is_eval_by_default || context->skips_bad || has_zero_labels);
    if (wanted == loader->has_old_defaults)
        return false;
    loader->has_old_defaults = wanted;
    context->rules.only_jpeg_and_png = wanted && context->skips_bad;
    if (loader->is_eval_by_default)
        context->rules.augment = wanted ? LL_AUGMENT_TRAIN : LL_AUGMENT_EVAL;
    if (wanted && loader->is_eval_by_default)
        events_notice(
            &loader->events, LL_EVENT_DEGRADED, LL_E_STATE, NULL,
            "the state is of a job that began when crops were random even without a shuffle, "
            "so they stay random. For the centre crop, set augment to eval");
    if (has_zero_labels)
        events_notice(&loader->events, LL_EVENT_DEGRADED, LL_E_STATE, NULL,
                      "the state is of a job that began when unlabelled data had the label 0, so "
                      "it stays 0. A new job gets -1");
    loader->events_were_offered = false;
    return true;
}

static int move_to(ll_loader *loader, struct state state, ll_error *err)
{
    if (check_owner(loader, err) < 0)
        return -1;
    struct position position = state.position;
    bool had_failed = loader->failure.code != LL_OK;
    bool keeps_work = !use_old_defaults(loader, state.has_old_defaults) && !had_failed;
    if (keeps_work && position_equals(position, loader->position))
        return 0;
    if (had_failed)
        pool_forgive(loader->pipeline.pool);
    pipeline_seek(&loader->pipeline, position, keeps_work);
    loader->failure.code = LL_OK;
    loader->position = position;
    loader->epoch_skips = 0;
    return 0;
}

int ll_set_epoch(ll_loader *loader, uint64_t epoch, ll_error *err)
{
    if (epoch > INT64_MAX)
        return loader_fail(err, LL_E_ARGUMENT, NULL, "an epoch must be from 0 to %" PRId64,
                           INT64_MAX);
    return move_to(loader, (struct state){{.epoch = epoch}, loader->has_old_defaults}, err);
}

int ll_save_state(const ll_loader *loader, char *state, size_t size, ll_error *err)
{
    return state_write(&loader->pipeline.context.order, source_fingerprint(loader->source),
                       (struct state){loader->position, loader->has_old_defaults}, state, size,
                       err);
}

int ll_load_state(ll_loader *loader, const char *state, ll_error *err)
{
    const struct state_dataset dataset = {source_fingerprint(loader->source),
                                          source_former_reading(loader->source)};
    struct state saved;
    if (state_read(&loader->pipeline.context.order, dataset, state, &saved, err) < 0)
        return -1;
    return move_to(loader, saved, err);
}
