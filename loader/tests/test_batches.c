/* What arrives: every sample once, or a declared skip or pad; and batches that stay intact. */
#include "base/cleanup.h"
#include "loader/tests/support_loader.h"

#include <pthread.h>

static void a_batch_describes_itself(void **state)
{
    (void)state;
    ll_options options = small_options();
    options.shuffle = 0;
    options.batch_size = 30;
    options.layout = LL_LAYOUT_NHWC;
    options.dtype = LL_DTYPE_UINT8;
    ll_loader *loader = must_open(&options);
    ll_batch *first = must_take(loader), *last = must_take(loader);
    assert_memory_equal(last->shape, ((int64_t[]){20, 16, 16, 3}), sizeof last->shape);
    assert_int_equal(last->index, 1);
    assert_int_equal(last->sample_bytes, 16 * 16 * 3);
    for (int row = 0; row < first->count; row++)
        assert_int_equal(((int64_t *)first->labels)[row], row >= SAMPLES / 2);

    char id[LL_ID_MAX];
    ll_error err;
    assert_int_equal(ll_sample_id(loader, last->samples[0], id, sizeof id, &err), 0);
    assert_string_equal(id, "b/30.jpg");
    assert_int_equal(ll_sample_id(loader, 0, id, 8, &err), -1);
    assert_int_equal(ll_sample_id(loader, SAMPLES, id, sizeof id, &err), -1);
    assert_int_equal(ll_sample_path(loader, SAMPLES, id, sizeof id, &err), -1);
    assert_int_equal(ll_sample_labels(loader, SAMPLES, (double[1]){0}, &err), -1);
    assert_int_equal(ll_get_info(loader)->classes, 2);
    assert_string_equal(ll_class_name(loader, 1), "b");
    ll_batch_release(first);
    ll_batch_release(last);
    ll_close(loader);
}

static void a_bad_sample_is_an_error_that_repeats_until_the_caller_moves(void **state)
{
    (void)state;
    AUTO_FREE char *path = strdup(sample_path(20));
    cut_sample(20);
    cut_sample(21);
    ll_options options = small_options();
    options.shuffle = 0;
    ll_loader *loader = must_open(&options);
    for (int i = 0; i < 2; i++) {
        ll_error err = must_fail(loader);
        assert_int_equal(err.code, LL_E_TRUNCATED);
        assert_string_equal(err.path, path);
        assert_contains(err.message, "--on-bad skip");
        assert_int_equal(ll_get_info(loader)->next_batch, 2);
    }
    for (int sample = 20; sample < 22; sample++) {
        unlink(sample_path(sample));
        assert_int_equal(symlink("00.jpg", sample_path(sample)), 0);
    }
    char saved[LL_STATE_MAX];
    ll_error err;
    assert_int_equal(ll_save_state(loader, saved, sizeof saved, &err), 0);
    assert_int_equal(ll_load_state(loader, saved, &err), 0);
    struct tally tally = {0};
    tally_epoch(loader, &tally);
    for (int sample = 0; sample < SAMPLES; sample++)
        assert_int_equal(tally.delivered[sample], sample >= 16);
    ll_close(loader);
}

static bool is_bad(int sample)
{
    return sample < 27 || sample % 7 == 0;
}

/* Runs every rank into one tally, which holds each sample and pad to the undamaged bytes. */
static struct tally tally_world(ll_options options, const struct tally *sound)
{
    struct tally tally = {0};
    memcpy(tally.digests, sound->digests, sizeof tally.digests);
    options.augment = LL_AUGMENT_TRAIN; /* shuffled or not */
    options.on_bad = LL_ON_BAD_SKIP;
    for (options.rank = 0; options.rank < options.world_size; options.rank++) {
        ll_loader *loader = must_open(&options);
        int before = tally.batches;
        tally_epoch(loader, &tally);
        if (options.world_size > 1 || options.drop_last)
            assert_int_equal(tally.batches - before, ll_get_info(loader)->batches_per_epoch);
        ll_close(loader);
    }
    return tally;
}

static struct tally tally_then_damage(void)
{
    ll_options options = small_options();
    options.world_size = 1;
    struct tally sound = tally_world(options, &(struct tally){0});
    for (int sample = 0; sample < SAMPLES; sample++)
        if (is_bad(sample))
            cut_sample(sample);
    return sound;
}

static void skips_are_declared_once_and_ranks_stay_even(void **state)
{
    (void)state;
    struct tally sound = tally_then_damage();
    static const int worlds[] = {1, 2, 3, 7, 53};
    ll_options options = small_options();
    options.batch_size = 4;
    for (size_t i = 0; i < 2 * ARRAY_LENGTH(worlds); i++) {
        options.world_size = worlds[i / 2];
        options.shuffle = (int)i % 2;
        struct tally tally = tally_world(options, &sound);
        int total = 0;
        for (int sample = 0; sample < SAMPLES; sample++) {
            assert_int_equal(tally.skipped[sample], is_bad(sample));
            assert_int_equal(tally.delivered[sample], !is_bad(sample));
            total += tally.delivered[sample] + tally.padded[sample];
        }
        int world = options.world_size, even = (SAMPLES + world - 1) / world * world;
        assert_int_equal(total, world > 1 ? even : 19);
        assert_true(tally.smallest_batch > 0);
    }
}

static void drop_last_keeps_batches_full_through_skips(void **state)
{
    (void)state;
    struct tally sound = tally_then_damage();
    ll_options options = small_options();
    options.world_size = 1;
    options.shuffle = 0;
    options.drop_last = 1;
    struct tally tally = tally_world(options, &sound);
    assert_int_equal(tally.batches, 6);
    assert_int_equal(tally.smallest_batch, 8);
    assert_int_equal(tally.delivered[48], 0);
}

static void a_ruined_dataset_is_an_error(void **state)
{
    (void)state;
    ll_options options = small_options();
    options.on_bad = LL_ON_BAD_SKIP;
    options.size = 64; /* large enough for a cell to hold its own error */
    for (int sample = 0; sample < 3; sample++)
        cut_sample(sample);
    options.max_skips = 3;
    digest_of_epochs(options, 2);
    options.max_skips = 2;
    ll_loader *loader = must_open(&options);
    ll_error err = must_fail(loader);
    assert_int_equal(err.code, LL_E_SKIPS);
    assert_contains(err.message, "truncated");
    ll_close(loader);

    for (int sample = 0; sample < SAMPLES; sample++)
        cut_sample(sample);
    options.max_skips = -1;
    options.rank = 0;
    for (options.world_size = 1; options.world_size <= 2; options.world_size++) {
        loader = must_open(&options);
        assert_int_equal(must_fail(loader).code, LL_E_SKIPS);
        ll_close(loader);
    }
}

static void *release_in_thread(void *batch)
{
    ll_batch_release(batch);
    return NULL;
}

static void kept_batches_stay_intact_even_after_close(void **state)
{
    (void)state;
    ll_options options = small_options();
    options.size = 64;
    ll_loader *loader = must_open(&options);
    ll_batch *kept[7];
    for (size_t i = 0; i < ARRAY_LENGTH(kept); i++)
        kept[i] = must_take(loader);
    assert_int_equal(ll_get_info(loader)->batches_copied, 4);
    ll_batch_retain(kept[0]);
    ll_batch_release(kept[0]);
    for (int epoch = 0; epoch < 3; epoch++)
        tally_epoch(loader, &(struct tally){0});
    ll_close(loader);

    uint64_t digest = 0;
    for (size_t i = 0; i < ARRAY_LENGTH(kept); i++) {
        pthread_t thread;
        digest = digest_of_batch(digest, kept[i]);
        assert_int_equal(pthread_create(&thread, NULL, release_in_thread, kept[i]), 0);
        pthread_join(thread, NULL);
    }
    assert_int_equal(digest, digest_of_epochs(options, 1));
}

static void epochs_can_be_left_and_repeated_in_any_order(void **state)
{
    (void)state;
    assert_moves_change_nothing(small_options(), "cpu");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DATASET_TEST(a_batch_describes_itself),
        DATASET_TEST(a_bad_sample_is_an_error_that_repeats_until_the_caller_moves),
        DATASET_TEST(skips_are_declared_once_and_ranks_stay_even),
        DATASET_TEST(drop_last_keeps_batches_full_through_skips),
        DATASET_TEST(a_ruined_dataset_is_an_error),
        DATASET_TEST(kept_batches_stay_intact_even_after_close),
        DATASET_TEST(epochs_can_be_left_and_repeated_in_any_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
