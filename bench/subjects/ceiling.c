/* libjpeg-turbo alone, on threads that read as the reference does and decode the same crops.
 * A batch is complete whenever that many more images are. */
#include "loader/ceiling/ceiling.h"
#include "base/text.h"
#include "bench/subjects/stopwatch.h"
#include "loader/image/geometry.h"
#include "loader/source/source.h"

#include <pthread.h>
#include <stdatomic.h>

#define QUOTE(words) #words
#define QUOTE_VALUE(macro) QUOTE(macro)

struct epoch {
    struct stopwatch watch;
    struct source *source;
    int64_t samples;
    _Atomic int64_t taken, finished;
};

static void count_finished(struct epoch *epoch)
{
    int64_t before = epoch->finished++, batch = epoch->watch.batch, within = before % batch + 1;
    if (within == batch || before + 1 == epoch->samples)
        stopwatch_note(&epoch->watch, before / batch, within);
}

static void *work(void *shared)
{
    struct epoch *epoch = shared;
    ll_error err;
    struct ceiling ceiling;
    ceiling_init(&ceiling, epoch->watch.size);
    struct source_reader *reader = source_reader_open(epoch->source, &err);
    if (!reader)
        stopwatch_fail(err.message);
    for (int64_t sample; (sample = epoch->taken++) < epoch->samples; count_finished(epoch)) {
        char id[SOURCE_ID_MAX];
        const uint8_t *bytes;
        size_t length;
        source_id(epoch->source, (uint64_t)sample, id);
        if (source_read(reader, (uint64_t)sample, &bytes, &length, &err) < 0 ||
            ceiling_decode(&ceiling, bytes, length, id, geometry_seed(0, 0, id), &err) < 0)
            stopwatch_fail(err.message);
    }
    source_reader_close(reader);
    ceiling_free(&ceiling);
    return NULL;
}

int main(int argc, char **argv)
{
    struct epoch epoch = {.watch = stopwatch_start(argc, argv)};
    struct stopwatch *watch = &epoch.watch;
    ll_error err;
    if (!(epoch.source = source_open(watch->folder, &(struct source_options){0}, &err)))
        stopwatch_fail(err.message);
    epoch.samples = (int64_t)source_count(epoch.source);
    stopwatch_expect(watch, (epoch.samples + watch->batch - 1) / watch->batch);
    AUTO_FREE pthread_t *threads = xcalloc((size_t)watch->workers, sizeof *threads);
    for (int i = 0; i < watch->workers; i++)
        if (pthread_create(&threads[i], NULL, work, &epoch) != 0)
            stopwatch_fail("cannot start a thread");
    for (int i = 0; i < watch->workers; i++)
        pthread_join(threads[i], NULL);
    source_close(epoch.source);
    return stopwatch_answer(watch, "libjpeg-turbo " QUOTE_VALUE(LIBJPEG_TURBO_VERSION));
}
