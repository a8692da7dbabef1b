/* The reference loader from C, with `processes` or `threads`. */
#include "bench/subjects/stopwatch.h"

#include <loaderlab.h>
#include <string.h>

int main(int argc, char **argv)
{
    struct stopwatch watch = stopwatch_start(argc, argv);
    ll_options options;
    ll_options_init(&options, sizeof options);
    options.batch_size = watch.batch;
    options.size = watch.size;
    options.workers = watch.workers;
    options.mode = strcmp(watch.variant, "threads") == 0 ? LL_MODE_THREAD : LL_MODE_FORK;
    options.epochs = 1;
    options.world_size = 1;
    options.rank = 0;

    ll_error err;
    ll_loader *loader = ll_open(watch.folder, &options, &err);
    if (!loader)
        stopwatch_fail(err.message);
    stopwatch_expect(&watch, (int64_t)ll_get_info(loader)->batches_per_epoch);
    ll_next_result result;
    for (ll_batch *batch; (result = ll_next(loader, -1, &batch, &err)) == LL_NEXT_BATCH;) {
        stopwatch_note(&watch, (int64_t)batch->index, batch->count);
        ll_batch_release(batch);
    }
    ll_close(loader);
    if (result == LL_NEXT_ERROR)
        stopwatch_fail(err.message);
    return stopwatch_answer(&watch, ll_version());
}
