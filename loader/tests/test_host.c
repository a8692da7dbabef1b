/* Living in someone else's process: its threads, forks, descriptors and death. */
#include "base/cleanup.h"
#include "loader/tests/support_loader.h"

#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

static void *open_in_thread(void *options)
{
    ll_error err;
    ll_loader *loader = ll_open(dataset(), options, &err);
    ll_batch *batch = NULL;
    if (loader)
        ll_next(loader, -1, &batch, &err);
    ll_batch_release(batch);
    return loader;
}

/* Opens a loader and takes one batch, in a thread that has ended by the time this returns. */
static ll_loader *open_from_passing_thread(ll_options *options)
{
    pthread_t thread;
    void *loader = NULL;
    if (pthread_create(&thread, NULL, open_in_thread, options) == 0)
        pthread_join(thread, &loader);
    return loader;
}

static void *wait_for_end_of_file(void *fd)
{
    char byte;
    return read(*(int *)fd, &byte, 1) == 0 ? fd : NULL;
}

static void auto_asks_anew_whether_it_may_fork(void **state)
{
    (void)state;
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    ll_options options = small_options();
    options.workers = 1;
    ll_loader *loader = must_open(&options);
    assert_int_equal(ll_get_info(loader)->mode, LL_MODE_FORK);

    pthread_t thread;
    pid_t workers[MAX_CHILDREN];
    assert_int_equal(pthread_create(&thread, NULL, wait_for_end_of_file, &ends[0]), 0);
    assert_int_equal(list_children(getpid(), workers), 1);
    kill(workers[0], SIGKILL);
    struct tally tally = {0};
    tally_epoch(loader, &tally);
    assert_int_equal(tally.losses, 1);
    assert_int_equal(ll_get_info(loader)->mode, LL_MODE_SPAWN);

    /* The thread ends only if the worker has let go of the pipe. */
    close(ends[1]);
    pthread_join(thread, NULL);
    close(ends[0]);
    ll_close(loader);
}

static void workers_outlive_the_thread_that_started_them(void **state)
{
    (void)state;
    ll_options options = small_options();
    for (options.mode = LL_MODE_FORK; options.mode <= LL_MODE_SPAWN; options.mode++) {
        ll_loader *loader = open_from_passing_thread(&options);
        assert_non_null(loader);
        for (int epoch = 0; epoch < 3; epoch++)
            tally_epoch(loader, &(struct tally){0});
        assert_int_equal(ll_get_info(loader)->worker_restarts, 0);
        ll_close(loader);
    }
}

static void die_with_a_stopped_worker(ll_options *options, bool from_thread)
{
    pid_t workers[MAX_CHILDREN];
    if (!(from_thread ? open_from_passing_thread(options) : open_in_thread(options)) ||
        list_children(getpid(), workers) != 1)
        _exit(1);
    kill(workers[0], SIGSTOP);
    waitpid(workers[0], NULL, WUNTRACED);
    raise(SIGKILL);
}

static void even_a_stopped_worker_dies_with_its_parent(void **state)
{
    (void)state;
    assert_int_equal(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);
    ll_options options = small_options();
    options.workers = 1;
    for (int i = 0; i < 4; i++) {
        options.mode = i / 2 ? LL_MODE_SPAWN : LL_MODE_FORK;
        pid_t consumer = fork();
        if (consumer == 0)
            die_with_a_stopped_worker(&options, i % 2);
        int status;
        assert_int_equal(waitpid(consumer, &status, 0), consumer);
        assert_true(WIFSIGNALED(status));
        assert_true(wait(NULL) > 0);
    }
}

static void a_forked_child_cannot_disturb_the_loader(void **state)
{
    (void)state;
    ll_options options = small_options();
    for (options.mode = LL_MODE_FORK; options.mode <= LL_MODE_INLINE; options.mode++) {
        ll_loader *loader = must_open(&options);
        ll_batch *kept = must_take(loader), *batch;
        pid_t child = fork();
        if (child == 0) {
            ll_error err;
            bool refused = ll_next(loader, -1, &batch, &err) == LL_NEXT_ERROR &&
                           strstr(err.message, "forked") && ll_set_epoch(loader, 5, &err) < 0;
            ll_batch_release(kept);
            ll_close(loader);
            _exit(!refused);
        }
        int status;
        assert_int_equal(waitpid(child, &status, 0), child);
        assert_int_equal(status, 0);
        struct tally tally = {.digest = digest_of_batch(0, kept)};
        ll_batch_release(kept);
        tally_epoch(loader, &tally);
        ll_close(loader);
        assert_int_equal(tally.losses, 0);
        assert_int_equal(tally.digest, digest_of_epochs(options, 1));
    }
}

static void a_limit_on_file_size_is_not_fatal(void **state)
{
    (void)state;
    ll_options options = small_options();
    options.mode = LL_MODE_FORK;
    uint64_t expected = digest_of_epochs(options, 1);
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){4096, before.rlim_max});
    ll_error err;
    ll_loader *loader = ll_open(dataset(), &options, &err);
    options.transport = LL_TRANSPORT_MEMFD;
    ll_loader *refused = ll_open(dataset(), &options, &err);
    setrlimit(RLIMIT_FSIZE, &before);

    assert_null(refused);
    assert_contains(err.message, "ulimit -f");
    assert_non_null(loader);
    assert_int_equal(ll_get_info(loader)->transport, LL_TRANSPORT_ANONYMOUS);
    struct tally tally = {0};
    tally_epoch(loader, &tally);
    ll_close(loader);
    assert_int_equal(tally.degradations, 1);
    assert_int_equal(tally.digest, expected);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DATASET_TEST(auto_asks_anew_whether_it_may_fork),
        DATASET_TEST(workers_outlive_the_thread_that_started_them),
        DATASET_TEST(even_a_stopped_worker_dies_with_its_parent),
        DATASET_TEST(a_forked_child_cannot_disturb_the_loader),
        DATASET_TEST(a_limit_on_file_size_is_not_fatal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
