#include "faults/agent/subject.h"

#include "base/files.h"
#include "faults/agent/barrier.h"
#include "faults/agent/sockets.h"
#include "faults/agent/trap.h"
#include "faults/landlock.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>

/* From the child to the agent: a failure, or with no failure a listener. */
struct envelope {
    struct error report;
    struct iovec body;
    struct msghdr header;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

static void prepare_envelope(struct envelope *envelope)
{
    *envelope = (struct envelope){.body = {&envelope->report, sizeof envelope->report}};
    envelope->header = (struct msghdr){.msg_iov = &envelope->body,
                                       .msg_iovlen = 1,
                                       .msg_control = envelope->control,
                                       .msg_controllen = sizeof envelope->control};
}

static int send_listener(int channel, int listener)
{
    struct envelope envelope;
    prepare_envelope(&envelope);
    struct cmsghdr *rights = (struct cmsghdr *)envelope.control;
    *rights = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof listener), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(rights), &listener, sizeof listener);
    return (int)syscall(SYS_sendmsg, channel, &envelope.header, 0, TRAP_PASS);
}

void subject_prepare_environment(const struct plan *plan)
{
    for (size_t i = 0; i < plan->env.count; i++)
        putenv(plan->env.items[i]);
    for (size_t i = 0; i < plan->env_prefix.count; i++) {
        const char *setting = plan->env_prefix.items[i];
        AUTO_FREE char *name = xstrndup(setting, strcspn(setting, "="));
        const char *rest = getenv(name);
        putenv(rest && *rest ? xformat("%s:%s", setting, rest) : xstrdup(setting));
    }
}

/* The command starts as it would from a fresh shell, whatever was ignored or open around us. */
static void reset_process(int output)
{
    sigset_t none;
    sigemptyset(&none);
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setsid();
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    syscall(SYS_close_range, 3, ~0U, CLOSE_RANGE_CLOEXEC);
}

static void inherit(const struct heritage *heritage)
{
    if (!heritage->is_given)
        return;
    umask(heritage->umask);
    for (int i = 0; i < RLIM_NLIMITS; i++) {
        /* A container may allow less than the host. */
        struct rlimit limit, wanted = heritage->limits[i];
        getrlimit(i, &limit);
        limit.rlim_max = wanted.rlim_max < limit.rlim_max ? wanted.rlim_max : limit.rlim_max;
        limit.rlim_cur = wanted.rlim_cur < limit.rlim_max ? wanted.rlim_cur : limit.rlim_max;
        setrlimit(i, &limit);
    }
}

static int set_limits(const struct limits *limits, struct error *err)
{
    /* Crashes are planned here, and their cores would be litter. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    if (limits->memory) {
        /* So that the OOM killer takes the subject and not the agent. */
        AUTO_CLOSE int score = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
        write_all(score, "1000", 4);
    }
    rlim_t nofile = (rlim_t)limits->nofile;
    if (nofile && setrlimit(RLIMIT_NOFILE, &(struct rlimit){nofile, nofile}) < 0)
        return error_errno(err, ERROR_UNSUPPORTED, "--nofile %lu cannot be set here", nofile);
    return 0;
}

static int confine(const struct plan *plan, int channel, struct error *err)
{
    if (landlock_restrict(&plan->writable, gpu_sockets, err) < 0)
        return -1;
    AUTO_CLOSE int barrier = barrier_listen();
    if (barrier < 0 || send_listener(channel, barrier) < 0)
        return error_errno(err, ERROR_SYSTEM, "cannot listen for the subject");
    return 0;
}

/* Returns only on failure. Once the filter is on, nothing may allocate or make a trapped call. */
static void become_subject(const struct plan *plan, const struct sock_fprog *filter,
                           bool has_faults, int channel, struct error *err)
{
    if (confine(plan, channel, err) < 0)
        return;
    const char *name = plan->command.items[0];
    char *program = program_find(name);
    if (!program) {
        error_set(err, ERROR_INPUT, "cannot run '%s': there is no such program%s", name,
                  strchr(name, ' ') ? "; after --, a command needs no quotes around it" : "");
        return;
    }
    struct strings by_shell = {0};
    STRINGS_ADD(&by_shell, "/bin/sh", program);
    strings_add_all(&by_shell, (const char *const *)plan->command.items + 1);
    /* The lowest descriptor is kept for the listener, which a low --nofile would leave no room. */
    close(STDIN_FILENO);
    int nothing = open("/dev/null", O_RDONLY), spare = fcntl(nothing, F_DUPFD_CLOEXEC, 3);
    close(nothing);
    inherit(&plan->numbers.heritage);
    if (set_limits(&plan->numbers.limits, err) < 0)
        return;
    if (filter->len) {
        int listener = trap_install(filter);
        /* Where no listener can be had, a trial that needs it only for its guards goes without. */
        if (listener < 0 ? has_faults : send_listener(channel, listener) < 0) {
            error_errno(err, ERROR_UNSUPPORTED,
                        "faults in system calls need a seccomp listener, and %s",
                        errno == EBUSY ? "another one is installed here" : "none can be installed");
            return;
        }
    }
    dup2(spare, STDIN_FILENO);
    syscall(SYS_execve, program, plan->command.items, environ, TRAP_PASS);
    if (errno == ENOEXEC)
        syscall(SYS_execve, by_shell.items[0], by_shell.items, environ, TRAP_PASS);
    error_errno(err, ERROR_INPUT, "cannot run '%s'", name);
}

/* The channel closes when the command has started. */
static int await_start(int channel, struct listeners *listeners, struct error *err)
{
    for (int *listener = &listeners->barrier;; listener = &listeners->trap) {
        struct envelope envelope;
        prepare_envelope(&envelope);
        if (recvmsg(channel, &envelope.header, MSG_CMSG_CLOEXEC) <= 0)
            return 0;
        if (envelope.report.kind != ERROR_NONE) {
            *err = envelope.report;
            return -1;
        }
        const struct cmsghdr *rights = CMSG_FIRSTHDR(&envelope.header);
        if (!rights)
            return error_set(err, ERROR_SYSTEM, "a listener did not arrive");
        memcpy(listener, CMSG_DATA(rights), sizeof *listener);
        if (listener == &listeners->trap)
            trap_tune(*listener);
    }
}

pid_t subject_start(const struct plan *plan, uint64_t point_set, int output,
                    struct listeners *listeners, struct error *err)
{
    struct sock_fprog filter;
    int ends[2];
    *listeners = (struct listeners){-1, -1};
    uint64_t trapped = point_set & (POINT_BIT(POINT_BATCH) - 1);
    if (trap_compile(trapped, &filter, err) < 0 && trapped)
        return -1;
    barrier_name();
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return error_errno(err, ERROR_SYSTEM, "cannot make a socket");
    AUTO_CLOSE int channel = ends[0];
    pid_t pid = fork();
    if (pid == 0) {
        reset_process(output);
        become_subject(plan, &filter, trapped != 0, ends[1], err);
        write_all(ends[1], err, sizeof *err);
        _exit(127);
    }
    cleanup_close(&ends[1]);
    free(filter.filter);
    if (pid < 0)
        return error_errno(err, ERROR_SYSTEM, "cannot start a process");
    return await_start(channel, listeners, err) < 0 ? -1 : pid;
}
