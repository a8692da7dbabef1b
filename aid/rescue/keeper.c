#include "aid/rescue/keeper.h"

#include "aid/rescue/descriptors.h"
#include "aid/rescue/job_watch.h"
#include "aid/rescue/names.h"
#include "aid/rescue/store.h"
#include "base/cleanup.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum {
    SLOT_LISTENER,
    SLOT_JOB,
    SLOT_FIRST_CALLER,
    CALLERS_MAX = 256,
    /* The standard three, those of the slots above, and what one request needs for a moment. */
    OWN_DESCRIPTORS = 12,
    DESCRIPTORS_MIN = 16,
    DESCRIPTORS_WANTED = 1 << 20,
};

/* It never waits for one caller, who may have been stopped between connecting and asking. */
struct keeper {
    const char *key;
    struct pollfd slots[SLOT_FIRST_CALLER + CALLERS_MAX]; /* the callers from the oldest on */
    size_t callers, callers_max;
};

/* In constant time. */
static bool has_key(const struct request *request, const char *key)
{
    int difference = 0;
    for (size_t i = 0; i < RESCUE_KEY_LENGTH; i++)
        difference |= request->key[i] ^ key[i];
    return difference == 0;
}

/* False if its request has yet to come. */
static bool serve(const struct keeper *keeper, int link)
{
    struct request request;
    struct ucred caller;
    AUTO_CLOSE int offered = -1, found = -1;
    if (!protocol_receive(link, &request, sizeof request, &offered))
        return errno != EAGAIN;
    request.name[NAME_MAX] = '\0';
    bool admitted =
        has_key(&request, keeper->key) &&
        getsockopt(link, SOL_SOCKET, SO_PEERCRED, &caller, &(socklen_t){sizeof caller}) == 0;
    int reply = admitted ? names_serve(&request, &caller, &offered, &found) : EACCES;
    if (!protocol_send(link, &reply, sizeof reply, found))
        protocol_send(link, &(int){ENFILE}, sizeof reply, -1);
    return true;
}

static void hang_up(struct keeper *keeper, size_t caller)
{
    struct pollfd *slot = &keeper->slots[SLOT_FIRST_CALLER + caller];
    close(slot->fd);
    memmove(slot, slot + 1, (--keeper->callers - caller) * sizeof *slot);
}

static void accept_caller(struct keeper *keeper)
{
    AUTO_CLOSE int link = accept4(keeper->slots[SLOT_LISTENER].fd, NULL, NULL, SOCK_NONBLOCK);
    if (link < 0 || serve(keeper, link))
        return;
    /* Nothing has been done for that one yet, so it can safely ask again. */
    if (keeper->callers == keeper->callers_max)
        hang_up(keeper, 0);
    keeper->slots[SLOT_FIRST_CALLER + keeper->callers++] =
        (struct pollfd){.fd = take_fd(&link), .events = POLLIN};
}

static void serve_all(struct keeper *keeper, pid_t command)
{
    struct job_watch watch = job_watch_start(command);
    struct pollfd *slots = keeper->slots;
    do {
        slots[SLOT_JOB] = (struct pollfd){.fd = watch.pidfd, .events = POLLIN};
        int timeout = watch.pidfd < 0 ? JOB_POLL_MS : -1;
        if (poll(slots, SLOT_FIRST_CALLER + keeper->callers, timeout) <= 0)
            continue;
        for (size_t caller = keeper->callers; caller-- > 0;) {
            const struct pollfd *slot = &slots[SLOT_FIRST_CALLER + caller];
            if (slot->revents && serve(keeper, slot->fd))
                hang_up(keeper, caller);
        }
        if (slots[SLOT_LISTENER].revents)
            accept_caller(keeper);
    } while (job_is_running(&watch, slots[SLOT_JOB].revents, keeper->key));
}

static bool is_listener(int fd, const void *listener)
{
    return fd == *(const int *)listener;
}

/* It keeps no pipe, terminal or directory of the user's busy. Schedulers signal every process of
 * a job, and the command still needs its loader while it saves a checkpoint. */
static void detach(int listener)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    signal(SIGCHLD, SIG_IGN);
    setsid();
    prctl(PR_SET_NAME, "rescue-keeper");
    descriptors_close_others(is_listener, &listener);
    int nothing;
    do
        nothing = open("/dev/null", O_RDWR);
    while (nothing >= 0 && nothing < STDERR_FILENO);
    if (chdir("/") < 0)
        errno = 0; /* then it stays where it is */
}

static _Noreturn void become_keeper(int listener, const char *key, pid_t command)
{
    detach(listener);
    size_t limit = descriptors_raise_limit(DESCRIPTORS_WANTED);
    struct keeper keeper = {.key = key,
                            .slots[SLOT_LISTENER] = {.fd = listener, .events = POLLIN},
                            .callers_max = limit / 8 < CALLERS_MAX ? limit / 8 : CALLERS_MAX};
    store_start(limit - keeper.callers_max - OWN_DESCRIPTORS);
    serve_all(&keeper, command);
    _exit(0);
}

/* As fork, but the command, which this process becomes, must not find a child that it never made:
 * it might wait for it, or kill it. */
static pid_t fork_unrelated(void)
{
    /* Orphans would come back to a container's first process. But wait() ignores a child that
     * has no exit signal. */
    if (getpid() == 1)
        return (pid_t)syscall(SYS_clone, 0, NULL, NULL, NULL, NULL);
    pid_t middle = fork();
    if (middle == 0) {
        setsid();
        pid_t last = fork();
        if (last == 0)
            return 0;
        _exit(last < 0 ? errno : 0);
    }
    int status = 0;
    if (middle < 0)
        return -1;
    TEMP_FAILURE_RETRY(waitpid(middle, &status, 0));
    errno = WEXITSTATUS(status);
    return errno ? -1 : middle;
}

int keeper_start(int listener, const char *key, struct error *err)
{
    if (descriptors_raise_limit(DESCRIPTORS_MIN) < DESCRIPTORS_MIN)
        return error_set(err, ERROR_UNSUPPORTED,
                         "rescue needs %d descriptors, and the hard limit (ulimit -Hn) is lower",
                         DESCRIPTORS_MIN);
    pid_t command = getpid(), pid = fork_unrelated();
    if (pid == 0)
        become_keeper(listener, key, command);
    return pid < 0 ? error_errno(err, ERROR_SYSTEM, "cannot start a process to keep shared memory")
                   : 0;
}
