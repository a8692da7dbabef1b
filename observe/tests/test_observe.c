/* Each test looks at a real tree: a child, and a grandchild that a second thread of it forked. */
#include "base/clock.h"
#include "base/tests/unit.h"
#include "base/units.h"
#include "observe/activity.h"
#include "observe/memory.h"
#include "observe/roles.h"
#include "observe/usage.h"
#include "observe/waits.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#define SHARED_BYTES (32 * MIB)
#define WORK (200 * MILLISECOND)

static pid_t child, grandchild;
static int orders[2], replies[2];

static void compute(int64_t duration)
{
    for (clock_t start = clock(); (clock() - start) * (SECOND / CLOCKS_PER_SEC) < duration;)
        continue;
}

/* The order 'r' races a child of its own for one CPU, and any other only answers. */
static void serve_orders(void)
{
    pid_t self = getpid();
    for (char order; write(replies[1], &self, sizeof self) > 0 && read(orders[0], &order, 1) > 0;) {
        cpu_set_t one = {0};
        CPU_SET(sched_getcpu(), &one);
        pid_t rival = order == 'r' && sched_setaffinity(0, sizeof one, &one) == 0 ? fork() : -1;
        compute(order == 'r' ? WORK : 0);
        if (rival == 0)
            _exit(0);
        wait(NULL);
    }
    _exit(0);
}

static void *fork_grandchild(void *shared)
{
    if (fork() == 0) {
        memset(shared, 2, SHARED_BYTES);
        serve_orders();
    }
    wait(NULL);
    _exit(0);
}

static void await_reply(void)
{
    assert_int_equal(read(replies[0], &grandchild, sizeof grandchild), sizeof grandchild);
}

static void await_state(pid_t pid, char state)
{
    for (struct process process; process_read(pid, &process) && process.state != state;)
        sched_yield();
}

static void order(char what)
{
    assert_int_equal(write(orders[1], &what, 1), 1);
    await_reply();
    await_state(grandchild, 'S');
}

static int start_tree(void **state)
{
    (void)state;
    assert_true(pipe(orders) == 0 && pipe(replies) == 0);
    if ((child = fork()) == 0) {
        close(orders[1]);
        prctl(PR_SET_NAME, "a) R (b");
        void *shared =
            mmap(NULL, SHARED_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
        pthread_t thread;
        pthread_create(&thread, NULL, fork_grandchild, memset(shared, 1, SHARED_BYTES));
        pthread_join(thread, NULL);
    }
    await_reply();
    await_state(child, 'S');
    await_state(grandchild, 'S');
    return 0;
}

static int end_tree(void **state)
{
    (void)state;
    for (int end = 0; end < 2; end++) {
        cleanup_close(&orders[end]);
        cleanup_close(&replies[end]);
    }
    waitpid(child, NULL, 0);
    return 0;
}

static size_t count_members(pid_t root)
{
    AUTO_PROCESSES struct processes tree = processes_of_tree(root);
    return tree.count;
}

static void a_tree_is_the_root_and_its_descendants_but_never_the_caller(void **state)
{
    assert_int_equal(count_members(grandchild), 1);
    assert_int_equal(count_members(child), 2);
    assert_int_equal(count_members(getpid()), 2);
    assert_true(process_descends_from(grandchild, getpid()));
    assert_false(process_descends_from(child, grandchild));
    struct process process;
    assert_true(process_read(child, &process));
    assert_string_equal(process.name, "a) R (b");
    assert_int_equal(process.parent, getpid());
    assert_int_equal(process.threads, 2);

    cleanup_close(&orders[1]);
    assert_int_equal(waitid(P_PID, (id_t)child, &(siginfo_t){0}, WEXITED | WNOWAIT), 0);
    assert_int_equal(count_members(child), 0);
    end_tree(state);
    assert_int_equal(usage_of_tree(child).processes, 0);
}

static void usage_adds_up_the_whole_tree(void **state)
{
    (void)state;
    struct usage before = usage_of_tree(child);
    assert_int_equal(before.processes, 2);
    assert_true(before.memory >= 2 * SHARED_BYTES - 4 * MIB);
    order('r');
    struct usage after = usage_of_tree(child);
    /* The rival has been reaped. Each of the four times in /proc is rounded down. */
    assert_true(after.cpu_time - before.cpu_time >= 2 * WORK - 40 * MILLISECOND);
    assert_true(after.cpu_wait > before.cpu_wait);
    assert_int_equal(usage_of_tree(grandchild).busy_threads, 0);
    assert_true(usage_of_tree(getpid()).busy_threads >= 1);
}

static void memory_counts_a_shared_page_once(void **state)
{
    (void)state;
    struct memory both = {0}, one = {0};
    memory_raise_peak(&both, child);
    memory_raise_peak(&one, grandchild);
    assert_in_range(both.without_files, SHARED_BYTES, 2 * SHARED_BYTES - 1);
    assert_in_range(one.without_files, SHARED_BYTES / 2, SHARED_BYTES - 1);
    assert_true(both.whole > both.without_files);
    struct memory peak = both;
    memory_raise_peak(&peak, grandchild);
    assert_int_equal(peak.whole, both.whole);
}

static bool is_as_given(void *answer, pid_t pid, pid_t thread)
{
    (void)pid, (void)thread;
    return *(bool *)answer;
}

static void reading_is_activity_and_waiting_is_not(void **state)
{
    (void)state;
    bool is_foreground = true;
    struct activity activity = {is_as_given, &is_foreground, 10 * SECOND, .taken_at = clock_now()};
    activity_look(&activity, grandchild);
    assert_int_equal(activity_look(&activity, grandchild), ACTIVITY_NONE);
    order('.');
    assert_true(activity_look(&activity, grandchild) >= ACTIVITY_WORK);
    assert_int_equal(activity_look(&activity, grandchild), ACTIVITY_NONE);
    is_foreground = false;
    order('.');
    assert_int_equal(activity_look(&activity, grandchild), ACTIVITY_TRICKLE);
    free(activity.efforts);
}

static void a_wait_names_its_call_and_its_file(void **state)
{
    (void)state;
    AUTO_WAITS struct waits all = waits_of_tree(child, 8), few = waits_of_tree(child, 2),
                            one = waits_of_tree(grandchild, 8);
    assert_int_equal(all.count, 3);
    assert_int_equal(few.count, 2);
    assert_int_equal(one.items->pid, grandchild);
    assert_string_equal(process_state_name(one.items->thread.state), "sleeping");
    AUTO_FREE char *place = wait_describe(one.items);
    assert_contains(place, "read of pipe:[");
}

static void roles_come_from_the_command_line_and_the_environment(void **state)
{
    (void)state;
    assert_false(process_is_service(child));
    pid_t service = fork();
    if (service == 0) {
        dup2(orders[0], 0);
        dup2(replies[1], 1);
        execle("/bin/sh", "sh", "-c", "echo; read line", "torch_shm_manager", NULL,
               (const char *[]){"LOCAL_RANK=1", "PMI_RANK=2", "RANK=3", NULL});
        _exit(1);
    }
    assert_int_equal(read(replies[0], &(char){0}, 1), 1);
    bool is_service = process_is_service(service);
    int64_t rank = process_declared_rank(service);
    kill(service, SIGKILL);
    waitpid(service, NULL, 0);
    assert_true(is_service);
    assert_int_equal(rank, 3);
    assert_int_equal(process_declared_rank(service), -1);
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, start_tree, end_tree)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_tree_is_the_root_and_its_descendants_but_never_the_caller),
        TEST(usage_adds_up_the_whole_tree),
        TEST(memory_counts_a_shared_page_once),
        TEST(reading_is_activity_and_waiting_is_not),
        TEST(a_wait_names_its_call_and_its_file),
        TEST(roles_come_from_the_command_line_and_the_environment),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
