/* The pool's tasks meet each other at semaphores, so a rule that is broken shows as a wrong count,
 * or as a wait that runs out. */
#include "base/tests/unit.h"
#include "lab/run/pool.h"

#include <semaphore.h>
#include <stdatomic.h>
#include <time.h>

enum {
    TASKS = 12
};

struct scene {
    struct pool pool;
    int64_t memory; /* that each trial reports */
    sem_t met;
    atomic_int inside, most_inside, ran, competed, failures;
};

/* The limit only keeps a broken test from hanging. */
static void await(struct scene *scene)
{
    struct timespec limit = {.tv_sec = time(NULL) + 60};
    scene->failures += sem_timedwait(&scene->met, &limit) != 0;
}

static void come_in(struct scene *scene)
{
    int now = ++scene->inside, most = scene->most_inside;
    while (now > most && !atomic_compare_exchange_weak(&scene->most_inside, &most, now))
        continue;
}

static void go_out(struct scene *scene, struct place *place)
{
    scene->inside--;
    scene->ran++;
    scene->competed += pool_leave(place, scene->memory);
}

static void play(struct scene *scene, size_t count, pool_task *task)
{
    struct error err;
    sem_init(&scene->met, 0, 0);
    assert_int_equal(pool_run(&scene->pool, count, task, scene, &err), 0);
    assert_int_equal(scene->failures, 0);
}

/* Long enough for a pool that starts too many to be seen doing so. No right answer depends on it.
 */
static void linger(void)
{
    nanosleep(&(struct timespec){.tv_nsec = 2000000}, NULL);
}

static int work(void *context, size_t index, struct error *err)
{
    (void)index, (void)err;
    struct scene *scene = context;
    struct place place = pool_enter(&scene->pool, false);
    come_in(scene);
    linger();
    go_out(scene, &place);
    return 0;
}

static void one_job_never_competes(void **state)
{
    (void)state;
    struct scene scene = {.pool = pool_make(1)};
    play(&scene, TASKS, work);
    assert_int_equal(scene.ran, TASKS);
    assert_int_equal(scene.most_inside, 1);
    assert_int_equal(scene.competed, 0);
}

static void trials_that_fill_the_memory_run_one_by_one(void **state)
{
    (void)state;
    struct scene scene = {.pool = pool_make(0), .memory = 600};
    scene.pool.cpus = scene.pool.most = 8;
    scene.pool.memory = 1000;
    play(&scene, TASKS, work);
    assert_int_equal(scene.most_inside, 1);
}

/* The first can end only once the second has run. */
static int wait_for_the_next(void *context, size_t index, struct error *err)
{
    (void)err;
    struct scene *scene = context;
    struct place place = pool_enter(&scene->pool, false);
    come_in(scene);
    if (index == 0) {
        pool_set_waiting(&place, true);
        await(scene);
    } else {
        sem_post(&scene->met);
    }
    go_out(scene, &place);
    return 0;
}

static void a_trial_that_waits_gives_up_its_cpu(void **state)
{
    (void)state;
    struct scene scene = {.pool = pool_make(2)};
    scene.pool.cpus = 1;
    play(&scene, 2, wait_for_the_next);
    assert_int_equal(scene.most_inside, 2);
    assert_int_equal(scene.competed, 2);
}

static int be_alone_sometimes(void *context, size_t index, struct error *err)
{
    struct scene *scene = context;
    if (index % 3)
        return work(context, index, err);
    struct place place = pool_enter(&scene->pool, true);
    come_in(scene);
    pool_set_waiting(&place, true);
    linger();
    scene->failures += scene->inside-- != 1;
    scene->failures += pool_leave(&place, 0);
    return 0;
}

static void a_timed_trial_is_alone_even_while_it_waits(void **state)
{
    (void)state;
    struct scene scene = {.pool = pool_make(4)};
    play(&scene, (size_t)TASKS * 3, be_alone_sometimes);
    assert_int_equal(scene.ran, TASKS * 2);
}

static int fail_at_the_third(void *context, size_t index, struct error *err)
{
    ((struct scene *)context)->ran++;
    return index == 2 ? error_set(err, ERROR_SYSTEM, "the third") : 0;
}

static void no_task_starts_after_an_error(void **state)
{
    (void)state;
    struct scene scene = {.pool = pool_make(1)};
    struct error err;
    assert_int_equal(pool_run(&scene.pool, TASKS, fail_at_the_third, &scene, &err), -1);
    assert_string_equal(err.message, "the third");
    assert_int_equal(scene.ran, 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_job_never_competes),
        cmocka_unit_test(trials_that_fill_the_memory_run_one_by_one),
        cmocka_unit_test(a_trial_that_waits_gives_up_its_cpu),
        cmocka_unit_test(a_timed_trial_is_alone_even_while_it_waits),
        cmocka_unit_test(no_task_starts_after_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
