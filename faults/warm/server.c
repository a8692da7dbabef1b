/* The part of a fork server that needs C. python/loaderlab/_fork_server.py calls these in order,
 * holding the GIL, so Python never learns that it has been forked. */
#include "faults/capabilities.h"
#include "faults/confine.h"
#include "faults/descriptors.h"
#include "faults/warm_link.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#define EXPORT __attribute__((visibility("default")))

/* Before the command's own code runs, which must have no more rights than in a trial. */
EXPORT void fork_server_begin(void);
/* Tells the host why there will be no server, and exits. */
EXPORT _Noreturn void fork_server_refuse(const char *reason);
/* Forks once, so that libraries such as OpenBLAS end their threads, as they do at any fork. */
EXPORT void fork_server_settle(void);
/* Returns only in a trial's sandbox, with the settings of its request. */
EXPORT const char *fork_server_serve(void);
/* Makes this process the trial's subject; or, given an obstacle, tells the agent and exits. */
EXPORT void fork_server_enter(const char *obstacle);

/* For python/loaderlab/_spawner.py. Returns 0 in a copy that has been orphaned, and else 1. */
EXPORT int fork_server_fork_orphan(void);
/* Sets what /proc shows as the command line. Returns 0, or -1 if this kernel cannot. */
EXPORT int fork_server_rename(const char *line, int size);

static struct warm_request request;
static int given[REQUEST_FDS];
static sigset_t own_mask;

static _Noreturn void leave(int socket, const struct error *err)
{
    descriptors_send(socket, err, sizeof *err, NULL, 0);
    _exit(127);
}

static void require(bool holds, int socket, const char *what)
{
    struct error err;
    if (holds)
        return;
    error_errno(&err, ERROR_UNSUPPORTED, "the fork server cannot %s", what);
    leave(socket, &err);
}

void fork_server_begin(void)
{
    require(capabilities_keep(0, CAPABILITIES_TO_ENTER, 0) == 0 &&
                fcntl(WARM_LINK_FD, F_SETFD, FD_CLOEXEC) == 0,
            WARM_LINK_FD, "lay its rights aside");
}

void fork_server_refuse(const char *reason)
{
    struct error err;
    error_set(&err, ERROR_UNSUPPORTED, "%s", reason);
    leave(WARM_LINK_FD, &err);
}

void fork_server_settle(void)
{
    /* The script's handlers are not to hear of our children. */
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &own_mask);
    pid_t pid = fork();
    if (pid == 0)
        _exit(0);
    require(pid > 0, WARM_LINK_FD, "fork");
    waitpid(pid, NULL, 0);
}

static void say_ready(void)
{
    int own[] = {open("/proc/self/ns/pid", O_RDONLY), open("/proc/self/ns/user", O_RDONLY)};
    require(own[0] >= 0 && own[1] >= 0 &&
                capabilities_keep(CAPABILITIES_TO_ENTER, CAPABILITIES_TO_ENTER, 0) == 0 &&
                descriptors_send(WARM_LINK_FD, &(struct error){0}, sizeof(struct error), own,
                                 ARRAY_LENGTH(own)) == 0,
            WARM_LINK_FD, "offer its namespaces");
    descriptors_close(own, ARRAY_LENGTH(own));
}

/* Goes on in a child, once this process has ended and another has adopted that. */
static bool become_orphan(void)
{
    AUTO_CLOSE int parent = (int)syscall(SYS_pidfd_open, getpid(), 0);
    pid_t pid = parent < 0 ? -1 : fork();
    if (pid > 0)
        _exit(0);
    return pid == 0 && poll(&(struct pollfd){parent, POLLIN, 0}, 1, -1) > 0;
}

static void enter_sandbox(void)
{
    int channel = given[REQUEST_CHANNEL];
    close(WARM_LINK_FD);
    for (int i = REQUEST_OTHER_NAMESPACES; i < REQUEST_FDS; i++)
        require(setns(given[i], 0) == 0, channel, "enter the sandbox");
    require(capabilities_keep(0, 0, 0) == 0, channel, "give up its rights");
    /* An orphan goes to the first process of its parent's namespace, which is the agent. */
    require(become_orphan() && getpid() == WARM_PID, channel, "become the agent's child");
    setsid();
    dup2(given[REQUEST_OUTPUT], STDOUT_FILENO);
    dup2(given[REQUEST_OUTPUT], STDERR_FILENO);
    descriptors_close(given + REQUEST_OUTPUT, REQUEST_FDS - REQUEST_OUTPUT);
}

const char *fork_server_serve(void)
{
    say_ready();
    while (descriptors_receive(WARM_LINK_FD, &request, sizeof request, given, REQUEST_FDS) > 0) {
        /* This moves only our children. If it fails, the agent finds its channel closed. */
        pid_t pid = setns(given[REQUEST_PID_NAMESPACE], CLONE_NEWPID) < 0 ? -1 : fork();
        if (pid == 0) {
            enter_sandbox();
            return request.settings;
        }
        if (pid > 0)
            waitpid(pid, NULL, 0);
        descriptors_close(given, REQUEST_FDS);
    }
    _exit(0);
}

void fork_server_enter(const char *obstacle)
{
    struct error err;
    AUTO_CLOSE int channel = given[REQUEST_CHANNEL];
    struct sock_fprog filter = {request.filter_length, request.filter};
    if (obstacle)
        error_set(&err, ERROR_UNSUPPORTED, "%s", obstacle);
    if (obstacle || confine_files(&(struct strings){0}, &err) < 0 ||
        confine_listen(channel, &err) < 0 ||
        confine_calls(&filter, request.has_faults, channel, &err) < 0)
        leave(channel, &err);
    sigprocmask(SIG_SETMASK, &own_mask, NULL);
}

int fork_server_fork_orphan(void)
{
    pid_t pid = fork();
    if (pid == 0 && !become_orphan())
        _exit(127);
    if (pid > 0)
        waitpid(pid, NULL, 0);
    return pid != 0;
}

/* Only the call that sets all the bounds of a process at once needs no capability. */
int fork_server_rename(const char *line, int size)
{
    enum {
        FIRST_AFTER_NAME = 3,
        FIELDS = 52 /* of /proc/self/stat, numbered as in proc(5) */
    };
    char text[2048];
    uint64_t fields[FIELDS] = {0};
    AUTO_FCLOSE FILE *file = fopen("/proc/self/stat", "re");
    char *at = file && fgets(text, sizeof text, file) ? strrchr(text, ')') : NULL;
    for (int i = FIRST_AFTER_NAME; at && i < FIELDS && (at = strchr(at + 1, ' ')); i++)
        fields[i] = strtoull(at, NULL, 10);
    char *kept = malloc((size_t)size);
    if (!kept)
        return -1;
    memcpy(kept, line, (size_t)size);
    struct prctl_mm_map map = {.start_code = fields[26],
                               .end_code = fields[27],
                               .start_stack = fields[28],
                               .start_data = fields[45],
                               .end_data = fields[46],
                               .start_brk = fields[47],
                               .brk = (uintptr_t)syscall(SYS_brk, 0),
                               .arg_start = (uintptr_t)kept,
                               .arg_end = (uintptr_t)(kept + size),
                               .env_start = fields[50],
                               .env_end = fields[51],
                               .exe_fd = ~0U};
    static char *in_use;
    bool is_set = prctl(PR_SET_MM, PR_SET_MM_MAP, &map, sizeof map, 0) == 0;
    free(is_set ? in_use : kept);
    in_use = is_set ? kept : in_use;
    return is_set ? 0 : -1;
}
