#include "loader/tests/support_loader.h"

#include "base/files.h"
#include "base/random.h"

#include <jpeglib.h>
#include <sys/wait.h>

enum {
    WIDTH = 96,
    HEIGHT = 64,
    HANG_SECONDS = 120,
};

static char *directory;
static size_t descriptors_before;

const char *dataset(void)
{
    return directory;
}

const char *sample_path(int sample)
{
    static char path[4096];
    snprintf(path, sizeof path, "%s/%c/%02d.jpg", directory, sample < SAMPLES / 2 ? 'a' : 'b',
             sample);
    return path;
}

static void write_noise(const char *path, uint64_t seed)
{
    AUTO_FCLOSE FILE *file = fopen(path, "wb");
    assert_non_null(file);
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct jpeg = {.err = jpeg_std_error(&errors)};
    jpeg_create_compress(&jpeg);
    jpeg_stdio_dest(&jpeg, file);
    jpeg.image_width = WIDTH;
    jpeg.image_height = HEIGHT;
    jpeg.input_components = 3;
    jpeg.in_color_space = JCS_RGB;
    jpeg_set_defaults(&jpeg);
    jpeg_start_compress(&jpeg, TRUE);
    for (int y = 0; y < HEIGHT; y++) {
        unsigned char row[WIDTH * 3], *rows = row;
        for (size_t i = 0; i < sizeof row; i++)
            row[i] = (unsigned char)random_next(&seed);
        jpeg_write_scanlines(&jpeg, &rows, 1);
    }
    jpeg_finish_compress(&jpeg);
    jpeg_destroy_compress(&jpeg);
}

static size_t count_descriptors(void)
{
    struct error err;
    AUTO_STRINGS struct strings names = {0};
    assert_int_equal(directory_list("/proc/self/fd", &names, &err), 0);
    return names.count;
}

int dataset_make(void **state)
{
    (void)state;
    struct error err;
    alarm(HANG_SECONDS);
    unsetenv("RANK");
    unsetenv("WORLD_SIZE");
    descriptors_before = count_descriptors();
    /* Not directory_make_temporary, whose janitor would count as a child and a descriptor. */
    directory = xformat("%s/loaderlab-XXXXXX", directory_of_temporaries());
    assert_non_null(mkdtemp(directory));
    for (int sample = 0; sample < SAMPLES; sample++) {
        AUTO_FREE char *folder = xstrdup(sample_path(sample));
        *strrchr(folder, '/') = '\0';
        assert_int_equal(directory_make(folder, &err), 0);
        write_noise(sample_path(sample), (uint64_t)sample);
    }
    return 0;
}

int dataset_remove(void **state)
{
    (void)state;
    cleanup_temporary_directory(&directory);
    assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
    assert_int_equal(count_descriptors(), descriptors_before);
    return 0;
}

void cut_sample(int sample)
{
    assert_int_equal(truncate(sample_path(sample), 1500), 0);
}

ll_options small_options(void)
{
    ll_options options;
    ll_options_init(&options, sizeof options);
    options.batch_size = 8;
    options.size = 16;
    options.workers = 2;
    return options;
}

ll_loader *must_open(const ll_options *options)
{
    ll_error err;
    ll_loader *loader = ll_open(directory, options, &err);
    if (!loader)
        fail_msg("%s", err.message);
    return loader;
}

ll_batch *must_take(ll_loader *loader)
{
    ll_error err;
    ll_batch *batch;
    assert_int_equal(ll_next(loader, -1, &batch, &err), LL_NEXT_BATCH);
    return batch;
}

ll_error must_fail(ll_loader *loader)
{
    ll_error err;
    ll_batch *batch;
    ll_next_result result;
    while ((result = ll_next(loader, -1, &batch, &err)) == LL_NEXT_BATCH)
        ll_batch_release(batch);
    assert_int_equal(result, LL_NEXT_ERROR);
    return err;
}

uint64_t digest_of_sample(const ll_batch *batch, int row)
{
    uint64_t digest = (uint64_t)((const int64_t *)batch->host_labels)[row];
    const unsigned char *bytes = (const unsigned char *)batch->images + row * batch->sample_bytes;
    for (size_t i = 0; i < batch->sample_bytes; i++)
        digest = (digest ^ bytes[i]) * UINT64_C(0x100000001b3);
    return digest;
}

uint64_t digest_of_batch(uint64_t before, const ll_batch *batch)
{
    for (int row = 0; row < batch->count; row++)
        before = random_derive(before, digest_of_sample(batch, row));
    return before;
}

static void tally_batch(const ll_batch *anywhere, struct tally *tally)
{
    ll_error err;
    AUTO_FREE void *images = xcalloc((size_t)anywhere->count, anywhere->sample_bytes);
    assert_int_equal(ll_batch_read(anywhere, images, &err), 0);
    ll_batch on_host = *anywhere, *batch = &on_host;
    on_host.images = images;
    tally->digest = digest_of_batch(tally->digest, batch);
    if (tally->batches++ == 0 || batch->count < tally->smallest_batch)
        tally->smallest_batch = batch->count;
    for (int row = 0; row < batch->count; row++) {
        uint64_t sample = batch->samples[row], digest = digest_of_sample(batch, row);
        assert_in_range(sample, 0, SAMPLES - 1);
        (batch->is_pad[row] ? tally->padded : tally->delivered)[sample]++;
        if (tally->digests[sample])
            assert_int_equal(digest, tally->digests[sample]);
        tally->digests[sample] = digest;
    }
}

ll_next_result tally_next(ll_loader *loader, struct tally *tally)
{
    ll_error err;
    ll_batch *batch;
    ll_next_result result = ll_next(loader, -1, &batch, &err);
    if (result == LL_NEXT_ERROR)
        fail_msg("%s", err.message);
    for (const ll_event *event; (event = ll_next_event(loader));) {
        if (event->kind == LL_EVENT_SKIP)
            tally->skipped[event->sample]++;
        tally->losses += event->kind == LL_EVENT_WORKER_LOST;
        tally->degradations += event->kind == LL_EVENT_DEGRADED;
        snprintf(tally->last_message, sizeof tally->last_message, "%s", event->message);
    }
    if (batch)
        tally_batch(batch, tally);
    ll_batch_release(batch);
    return result;
}

void tally_epoch(ll_loader *loader, struct tally *tally)
{
    while (tally_next(loader, tally) == LL_NEXT_BATCH)
        continue;
}

uint64_t digest_of_epochs(ll_options options, int epochs)
{
    ll_loader *loader = must_open(&options);
    struct tally tally = {0};
    for (int epoch = 0; epoch < epochs; epoch++) {
        tally = (struct tally){.digest = tally.digest};
        tally_epoch(loader, &tally);
    }
    ll_close(loader);
    return tally.digest;
}

void assert_moves_change_nothing(ll_options options, const char *device)
{
    options.epochs = 2; /* only a hint */
    ll_loader *loader = must_open(&options);
    struct tally expected[4] = {0};
    for (size_t epoch = 0; epoch < ARRAY_LENGTH(expected); epoch++)
        tally_epoch(loader, &expected[epoch]);
    ll_close(loader);

    options.device = device;
    loader = must_open(&options);
    for (uint64_t round = 0; round < 64; round++) {
        ll_error err;
        assert_int_equal(ll_set_epoch(loader, round % 3, &err), 0);
        for (uint64_t batch = 0; batch < round % 8; batch++)
            ll_batch_release(must_take(loader));
        assert_int_equal(ll_set_epoch(loader, round / 16, &err), 0);
        struct tally tally = {0};
        tally_epoch(loader, &tally);
        assert_int_equal(tally.digest, expected[round / 16].digest);
        assert_memory_equal(tally.skipped, expected[round / 16].skipped, sizeof tally.skipped);
    }
    assert_int_equal(ll_get_info(loader)->worker_restarts, 0);
    ll_close(loader);
}

int list_children(pid_t parent, pid_t children[MAX_CHILDREN])
{
    struct error err;
    AUTO_STRINGS struct strings names = {0};
    assert_int_equal(directory_list("/proc", &names, &err), 0);
    int count = 0;
    for (size_t i = 0; i < names.count && count < MAX_CHILDREN; i++) {
        pid_t pid = (pid_t)strtol(names.items[i], NULL, 10);
        AUTO_FREE char *path = xformat("/proc/%d/stat", pid);
        AUTO_TEXT struct text stat = {0};
        if (pid <= 0 || file_read(path, &stat, &err) < 0)
            continue;
        const char *name_end = strrchr(text_get(&stat), ')'); /* then " STATE PARENT" */
        if (name_end && name_end[2] != 'Z' && strtol(name_end + 4, NULL, 10) == parent)
            children[count++] = pid;
    }
    return count;
}
