/* What POSIX promises of named shared memory and semaphores. The same tests run on the real
 * /dev/shm, which shows that they ask for nothing else, and under rescue. */
#include "base/tests/unit.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/capability.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    CREATE = O_RDWR | O_CREAT | O_EXCL,
    RACERS = 8,
};

#define assert_fails(call, number)       \
    do {                                 \
        assert_int_equal((call), -1);    \
        assert_int_equal(errno, number); \
    } while (0)

static char name[64];

static int choose_name(void **state)
{
    (void)state;
    static int serial;
    snprintf(name, sizeof name, "/torch_%d_%d", getpid(), serial++);
    return 0;
}

static int remove_name(void **state)
{
    (void)state;
    shm_unlink(name);
    sem_unlink(name);
    return 0;
}

static int create_with(const char *contents, mode_t mode)
{
    int fd = shm_open(name, CREATE, mode);
    assert_true(fd >= 0);
    assert_int_equal(write(fd, contents, strlen(contents)), strlen(contents));
    return fd;
}

static void assert_holds(int fd, const char *expected)
{
    char contents[16] = "";
    assert_true(pread(fd, contents, sizeof contents - 1, 0) >= 0);
    assert_string_equal(contents, expected);
}

static int status_of_child(void)
{
    int status;
    assert_true(wait(&status) > 0 && WIFEXITED(status));
    return WEXITSTATUS(status);
}

static void outlives_its_creator(void **state)
{
    (void)state;
    if (fork() == 0)
        _exit(write(shm_open(name, CREATE, 0600), "kept", 4) != 4);
    assert_int_equal(status_of_child(), 0);
    assert_holds(shm_open(name + 1, O_RDWR, 0), "kept");
    assert_holds(shm_open(name, O_RDWR | O_CREAT, 0600), "kept");
    assert_holds(shm_open(name, O_RDWR | O_TRUNC, 0), "");
}

static void one_of_many_creates_exclusively(void **state)
{
    (void)state;
    for (int i = 0; i < RACERS; i++) {
        if (fork() == 0)
            _exit(shm_open(name, CREATE, 0600) >= 0 ? 1 : errno == EEXIST ? 0 : 100);
    }
    int winners = 0;
    for (int i = 0; i < RACERS; i++)
        winners += status_of_child();
    assert_int_equal(winners, 1);
}

static void unlinking_frees_the_name_and_spares_the_users(void **state)
{
    (void)state;
    int old = create_with("old", 0600);
    assert_int_equal(shm_unlink(name), 0);
    assert_fails(shm_unlink(name), ENOENT);
    assert_fails(shm_open(name, O_RDWR, 0), ENOENT);
    create_with("new", 0600);
    assert_holds(old, "old");
    assert_holds(shm_open(name, O_RDONLY, 0), "new");
}

static void each_open_has_its_own_access_offset_and_locks(void **state)
{
    (void)state;
    int writer = create_with("text", 0600), reader = shm_open(name, O_RDONLY, 0);
    assert_int_equal(lseek(reader, 0, SEEK_CUR), 0);
    assert_fails(write(reader, "x", 1), EBADF);
    assert_ptr_equal(mmap(NULL, 4, PROT_WRITE, MAP_SHARED, reader, 0), MAP_FAILED);
    assert_int_equal(flock(writer, LOCK_EX), 0);
    assert_fails(flock(reader, LOCK_EX | LOCK_NB), EWOULDBLOCK);
    close(writer);
    assert_int_equal(flock(reader, LOCK_EX | LOCK_NB), 0);
}

static void takes_the_lowest_descriptor_and_no_other(void **state)
{
    (void)state;
    int lowest = dup(2), second = dup(2), third = dup(2);
    close(lowest), close(second), close(third);
    assert_int_equal(shm_open(name, CREATE, 0600), lowest);
    assert_int_equal(shm_open(name, O_RDWR, 0), second);
    assert_int_equal(shm_open(name, O_RDWR | O_CREAT, 0600), third);
    close(third);
    assert_int_equal(dup(2), third);
    assert_int_equal(fcntl(lowest, F_GETFD), FD_CLOEXEC);
    assert_int_equal(fcntl(second, F_GETFD), FD_CLOEXEC);
}

static bool take_lock(int fd)
{
    return fcntl(fd, F_SETLK, &(struct flock){.l_type = F_WRLCK}) == 0;
}

/* This kind of query sees the process's own locks too. */
static bool is_locked(int fd)
{
    struct flock lock = {.l_type = F_WRLCK};
    return fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type == F_WRLCK;
}

static void opening_again_keeps_fcntl_locks(void **state)
{
    (void)state;
    const int ways[] = {O_RDWR, O_RDONLY, O_RDWR | O_TRUNC, O_RDWR | O_CREAT, CREATE};
    int fd = create_with("", 0600);
    assert_true(take_lock(fd));
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++) {
        assert_int_equal(shm_open(name, ways[i], 0600) < 0, ways[i] == CREATE);
        assert_true(is_locked(fd));
    }
    int last = shm_open(name, O_RDWR, 0);
    assert_int_equal(shm_unlink(name), 0);
    assert_true(is_locked(fd));
    close(last);
    assert_false(is_locked(fd));
}

static void *open_and_lock(void *result)
{
    int *fd = result;
    do
        *fd = shm_open(name, O_RDWR, 0);
    while (*fd < 0);
    return take_lock(*fd) ? fd : NULL;
}

static void creating_keeps_another_threads_lock(void **state)
{
    (void)state;
    for (int round = 0; round < 200; round++) {
        pthread_t thread;
        int opened;
        void *locked;
        pthread_create(&thread, NULL, open_and_lock, &opened);
        int made = create_with("", 0600);
        pthread_join(thread, &locked);
        assert_true(locked && is_locked(made));
        close(made), close(opened), shm_unlink(name);
    }
}

static void keeps_every_bit_of_the_mode(void **state)
{
    (void)state;
    const mode_t modes[] = {0, 0111, 0755, 0777, 01700, 06770};
    mode_t before = umask(0);
    for (size_t i = 0; i < sizeof modes / sizeof *modes; i++) {
        struct stat status;
        int fd = shm_open(name, O_RDONLY | O_CREAT, modes[i]);
        assert_int_equal(fstat(fd, &status), 0);
        assert_int_equal(status.st_mode & ALLPERMS, modes[i]);
        assert_int_equal(fcntl(fd, F_GETFL) & O_ACCMODE, O_RDONLY);
        assert_int_equal(shm_unlink(name), 0);
    }
    umask(before);
}

static void applies_the_umask(void **state)
{
    (void)state;
    struct stat status;
    mode_t before = umask(027);
    assert_int_equal(fstat(create_with("", 0666), &status), 0);
    umask(before);
    assert_int_equal(status.st_mode & ALLPERMS, 0640);
    assert_int_equal(status.st_uid, geteuid());
}

/* So that root, too, is bound by modes. */
static bool drop_capabilities(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[2] = {{0}};
    return syscall(SYS_capset, &header, none) == 0;
}

static void the_mode_binds_all_but_the_first_open(void **state)
{
    (void)state;
    if (fork() == 0) {
        bool as_expected = drop_capabilities() &&
                           write(shm_open(name, CREATE, 0400), "x", 1) == 1 &&
                           shm_open(name, O_RDONLY, 0) >= 0 && shm_open(name, O_RDWR, 0) < 0;
        _exit(!(as_expected && errno == EACCES));
    }
    assert_int_equal(status_of_child(), 0);
}

static void rejects_bad_names(void **state)
{
    (void)state;
    char long_name[NAME_MAX + 16] = "/torch_";
    memset(long_name + strlen(long_name), 'x', NAME_MAX);
    assert_fails(shm_open("/torch_a/b", CREATE, 0600), EINVAL);
    assert_int_equal(shm_open(long_name, CREATE, 0600), -1);
    long_name[snprintf(long_name, sizeof long_name, "%s", name)] = 'x';
    long_name[NAME_MAX - 4] = '\0';
    assert_true(shm_open(long_name, CREATE, 0600) >= 0);
    assert_int_equal(shm_unlink(long_name), 0);
}

static void semaphores_are_shared_by_name(void **state)
{
    (void)state;
    assert_true(sem_open(name, 0) == SEM_FAILED && errno == ENOENT);
    assert_true(sem_open(name, O_CREAT, 0600, UINT_MAX) == SEM_FAILED && errno == EINVAL);
    if (fork() == 0)
        _exit(sem_post(sem_open(name, O_CREAT | O_EXCL, 0600, 2)));
    assert_int_equal(status_of_child(), 0);
    assert_true(sem_open(name, O_CREAT | O_EXCL, 0600, 0) == SEM_FAILED && errno == EEXIST);
    assert_fails(shm_open(name, O_RDWR, 0), ENOENT);
    sem_t *semaphore = sem_open(name, O_CREAT, 0600, 9);
    assert_ptr_equal(sem_open(name, 0), semaphore);
    assert_int_equal(sem_close(semaphore), 0);
    assert_int_equal(sem_unlink(name), 0);
    for (int i = 0; i < 3; i++)
        assert_int_equal(sem_trywait(semaphore), 0);
    assert_fails(sem_trywait(semaphore), EAGAIN);
    if (fork() == 0)
        _exit(sem_post(semaphore));
    assert_int_equal(sem_wait(semaphore), 0);
    assert_int_equal(status_of_child(), 0);
    assert_int_equal(sem_close(semaphore), 0);
    assert_fails(sem_close(semaphore), EINVAL);
}

static atomic_int failures, handled;
static atomic_bool done;

static bool cycle(const char *object, bool semaphore_too)
{
    int made = shm_open(object, CREATE, 0600), opened = shm_open(object, O_RDWR, 0);
    if (close(made) < 0 || close(opened) < 0 || shm_unlink(object) < 0)
        return false;
    sem_t *semaphore = semaphore_too ? sem_open(object, O_CREAT | O_EXCL, 0600, 1) : NULL;
    return !semaphore_too || (semaphore && sem_close(semaphore) == 0 && sem_unlink(object) == 0);
}

static bool cycle_as_this_thread(void)
{
    char object[96];
    snprintf(object, sizeof object, "%s_%d", name, gettid());
    /* glibc's own sem_open can deadlock in a child that was forked while a thread was in it. */
    return cycle(object, getenv("LOADERLAB_RESCUE_KEY"));
}

static void *keep_cycling(void *unused)
{
    while (!done)
        failures += !cycle_as_this_thread();
    return unused;
}

static void cycle_in_handler(int number)
{
    (void)number;
    static atomic_flag busy = ATOMIC_FLAG_INIT;
    int saved = errno;
    if (!atomic_flag_test_and_set(&busy)) {
        failures += !cycle(name, false);
        handled++;
        atomic_flag_clear(&busy);
    }
    errno = saved;
}

/* Without SA_RESTART, so that every wait inside the calls is interrupted. */
static void survives_threads_forks_and_signals(void **state)
{
    (void)state;
    pthread_t threads[3];
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = cycle_in_handler}, NULL);
    for (int i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, keep_cycling, NULL);
    for (int round = 0; round < 60; round++) {
        pthread_kill(threads[round % 3], SIGUSR1);
        if (fork() == 0)
            _exit(!cycle_as_this_thread());
        failures += status_of_child();
    }
    done = true;
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(failures, 0);
    assert_true(handled > 0);
}

/* Each racer holds the name in turn. One alone may, and its object must be what the name opens. */
static bool take_turns(atomic_int *holders)
{
    for (int turns = 0; turns < 200;) {
        struct stat made, opened;
        int fd = shm_open(name, CREATE, 0600);
        if (fd < 0 && errno == EEXIST)
            continue;
        bool is_alone = ++*holders == 1;
        int again = shm_open(name, O_RDWR, 0);
        bool is_ours = fstat(fd, &made) == 0 && fstat(again, &opened) == 0 && made.st_size == 0 &&
                       made.st_ino == opened.st_ino && write(fd, "x", 1) == 1;
        --*holders;
        close(fd), close(again), turns++;
        if (shm_unlink(name) < 0 || !is_alone || !is_ours)
            return false;
    }
    return true;
}

static void a_name_serves_as_a_lock(void **state)
{
    (void)state;
    atomic_int *holders = mmap(NULL, 4, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    for (int i = 0; i < RACERS / 2; i++) {
        if (fork() == 0)
            _exit(!take_turns(holders));
    }
    for (int i = 0; i < RACERS / 2; i++)
        assert_int_equal(status_of_child(), 0);
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, choose_name, remove_name)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(outlives_its_creator),
        TEST(one_of_many_creates_exclusively),
        TEST(unlinking_frees_the_name_and_spares_the_users),
        TEST(each_open_has_its_own_access_offset_and_locks),
        TEST(takes_the_lowest_descriptor_and_no_other),
        TEST(opening_again_keeps_fcntl_locks),
        TEST(creating_keeps_another_threads_lock),
        TEST(applies_the_umask),
        TEST(keeps_every_bit_of_the_mode),
        TEST(the_mode_binds_all_but_the_first_open),
        TEST(rejects_bad_names),
        TEST(semaphores_are_shared_by_name),
        TEST(a_name_serves_as_a_lock),
        TEST(survives_threads_forks_and_signals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
