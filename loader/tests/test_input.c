/* Options and saved states that are wrong get an error that names the cause. */
#include "loader/tests/support_loader.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void assert_refused(const ll_options *options, const char *words)
{
    ll_error err;
    assert_null(ll_open(dataset(), options, &err));
    assert_int_equal(err.code, LL_E_ARGUMENT);
    assert_contains(err.message, words);
}

#define ASSERT_REFUSED(changes, words)        \
    do {                                      \
        ll_options options = small_options(); \
        changes;                              \
        assert_refused(&options, words);      \
    } while (0)

static void wrong_options(void **state)
{
    (void)state;
    ASSERT_REFUSED(options.struct_size = 0, "ll_options_init");
    ASSERT_REFUSED(options.batch_size = 0, "batch_size is 0");
    ASSERT_REFUSED(options.size = -4, "size is -4");
    ASSERT_REFUSED(options.width = -4, "width is -4");
    ASSERT_REFUSED(options.crop_fraction = 87.5, "crop_fraction is 87.5");
    ASSERT_REFUSED(options.interpolation = (ll_interpolation)2, "interpolation");
    ASSERT_REFUSED(options.workers = -2, "workers");
    ASSERT_REFUSED(options.mode = (ll_mode)9, "mode");
    ASSERT_REFUSED(options.std[1] = 0, "std");
    ASSERT_REFUSED(options.device = "cuda:x", "cuda:N");
    ASSERT_REFUSED(options.rank = 1, "world size 1");
    ASSERT_REFUSED((options.drop_last = 1, options.batch_size = SAMPLES + 1), "leaves nothing");
}

static void options_of_a_later_release(void **state)
{
    (void)state;
    struct {
        ll_options options;
        int64_t added;
    } later;
    ll_options_init(&later.options, sizeof later);
    later.options.size = 8;
    ll_close(must_open(&later.options));
    later.added = 1;
    assert_refused(&later.options, "upgrade");
    ASSERT_REFUSED(options.reserved = 1, "upgrade");
}

static void the_rank_comes_from_torchrun_unless_given(void **state)
{
    (void)state;
    setenv("RANK", "2", 1);
    setenv("WORLD_SIZE", "4", 1);
    ll_options options = small_options();
    ll_loader *loader = must_open(&options);
    assert_int_equal(ll_get_info(loader)->rank, 2);
    assert_int_equal(ll_get_info(loader)->batches_per_epoch, 2);
    ll_close(loader);
    options.world_size = 1;
    loader = must_open(&options);
    assert_int_equal(ll_get_info(loader)->batches_per_epoch, 7);
    ll_close(loader);
    setenv("WORLD_SIZE", "four", 1);
    options.world_size = -1;
    assert_refused(&options, "$WORLD_SIZE");
}

static void save_after_one_batch(const ll_options *options, char saved[LL_STATE_MAX])
{
    ll_error err;
    ll_loader *loader = must_open(options);
    ll_batch_release(must_take(loader));
    assert_int_equal(ll_save_state(loader, saved, 40, &err), -1);
    assert_int_equal(ll_save_state(loader, saved, LL_STATE_MAX, &err), 0);
    ll_close(loader);
}

static void assert_state_refused(const ll_options *options, const char *saved, const char *words)
{
    ll_error err;
    ll_loader *loader = must_open(options);
    assert_int_equal(ll_load_state(loader, saved, &err), -1);
    assert_int_equal(err.code, LL_E_STATE);
    assert_contains(err.message, words);
    assert_int_equal(ll_get_info(loader)->next_batch, 0);
    ll_close(loader);
}

static void a_state_of_another_loader(void **state)
{
    (void)state;
    ll_options options = small_options(), other = options;
    char saved[LL_STATE_MAX], renamed[4200];
    save_after_one_batch(&options, saved);
    other.seed = 5;
    assert_state_refused(&other, saved, "seed=0, and this loader has 5");
    other = options;
    other.shuffle = 0;
    assert_state_refused(&other, saved, "shuffle=1");
    other = options;
    other.drop_last = 1;
    assert_state_refused(&other, saved, "drop_last=0");
    snprintf(renamed, sizeof renamed, "%s.jpeg", sample_path(3));
    assert_int_equal(rename(sample_path(3), renamed), 0);
    assert_state_refused(&options, saved, "another dataset");
}

static void a_damaged_state(void **state)
{
    (void)state;
    ll_options options = small_options();
    options.workers = 0;
    char saved[LL_STATE_MAX];
    save_after_one_batch(&options, saved);
    strstr(saved, " batch=1")[7] = '8';
    assert_state_refused(&options, saved, "past the end");
    strstr(saved, " world_size=1")[12] = '0';
    assert_state_refused(&options, saved, "damaged at world_size");
    strstr(saved, " batch_size=8")[12] = '0';
    assert_state_refused(&options, saved, "damaged at batch_size");
    for (size_t length = strlen(saved); length-- > 0;) {
        saved[length] = '\0';
        assert_state_refused(&options, saved, "state");
    }
    assert_state_refused(&options, "loaderlab-state=3 anything", "version 3");
}

static void any_rank_can_use_a_state(void **state)
{
    (void)state;
    ll_options options = small_options();
    options.world_size = 2;
    options.rank = 0;
    char saved[LL_STATE_MAX];
    save_after_one_batch(&options, saved);
    options.rank = 1;
    ll_error err;
    ll_loader *resumed = must_open(&options), *straight = must_open(&options);
    assert_int_equal(ll_load_state(resumed, saved, &err), 0);
    ll_batch_release(must_take(straight));
    struct tally expected = {0}, actual = {0};
    tally_epoch(straight, &expected);
    tally_epoch(resumed, &actual);
    assert_int_equal(actual.digest, expected.digest);
    ll_close(resumed);
    ll_close(straight);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DATASET_TEST(wrong_options),
        DATASET_TEST(options_of_a_later_release),
        DATASET_TEST(the_rank_comes_from_torchrun_unless_given),
        DATASET_TEST(a_state_of_another_loader),
        DATASET_TEST(a_damaged_state),
        DATASET_TEST(any_rank_can_use_a_state),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
