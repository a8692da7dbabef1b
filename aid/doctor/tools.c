/* Which backends and faults work here. Each is tried, since versions and settings do not tell. */
#include "base/clock.h"
#include "base/files.h"
#include "faults/sandbox/spawn.h"
#include "aid/doctor/checkup.h"

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

/* A stuck engine must not hold the report up. */
#define SUCCEEDS(said, ...) \
    spawn_and_wait((const char *const[]){__VA_ARGS__, NULL}, 10 * SECOND, said)

static const char *why_no_namespaces(const struct checkup *checkup)
{
    if (checkup_read_number(checkup, "/proc/sys/kernel/apparmor_restrict_unprivileged_userns") == 1)
        return "AppArmor restricts user namespaces: give bwrap a profile that allows userns, or "
               "set kernel.apparmor_restrict_unprivileged_userns=0";
    if (checkup_read_number(checkup, "/proc/sys/kernel/unprivileged_userns_clone") == 0)
        return "user namespaces are off: set kernel.unprivileged_userns_clone=1";
    if (checkup_read_number(checkup, "/proc/sys/user/max_user_namespaces") == 0)
        return "user namespaces are off: raise user.max_user_namespaces";
    return "it may not make namespaces, as is usual inside a container: use --backend none there";
}

static void examine_bwrap(struct checkup *checkup)
{
    AUTO_FREE char *bwrap = program_find("bwrap");
    AUTO_TEXT struct text said = {0};
    const char *state = "ok", *advice = NULL;
    if (!bwrap) {
        state = "absent";
        advice = "install bubblewrap";
    } else if (!SUCCEEDS(&said, bwrap, "--unshare-pid", "--unshare-ipc", "--unshare-net",
                         "--ro-bind", "/", "/", "--proc", "/proc", bwrap, "--version")) {
        state = "blocked";
        advice = why_no_namespaces(checkup);
    } else if (!SUCCEEDS(&said, bwrap, "--ro-bind", "/", "/", "--size", "4096", "--tmpfs", "/dev",
                         bwrap, "--version")) {
        state = "limited";
        advice = "--shm SIZE needs bubblewrap 0.7 or later, not setuid; or use --backend docker";
    }
    report_word(checkup, "backend.bwrap", state, NULL);
    if (advice)
        report_note(checkup, "for the bwrap backend: %s", advice);
}

/* Some systems have a docker command that runs it. */
static bool engine_is_podman(const char *docker)
{
    AUTO_FREE char *podman = program_find("podman");
    AUTO_TEXT struct text said = {0};
    return podman && (!docker || (SUCCEEDS(&said, docker, "--version") &&
                                  strcasestr(text_get(&said), "podman")));
}

/* The engine's own words are not shown: they can hold its address, with a password. */
static void examine_docker(struct checkup *checkup)
{
    AUTO_FREE char *engine = program_find("docker");
    if (engine_is_podman(engine)) {
        report_word(checkup, "backend.docker", "untried", "podman");
        report_note(checkup,
                    "trying Podman would set up its storage; podman info tells if it works");
        return;
    }
    AUTO_TEXT struct text said = {0};
    bool works = engine && SUCCEEDS(&said, engine, "version");
    report_word(checkup, "backend.docker", works ? "ok" : engine ? "blocked" : "absent", NULL);
    if (!works)
        report_note(checkup, "for the docker backend, which --memory, --pids and --cpus need: %s",
                    !engine ? "install Docker or Podman"
                            : "start the engine, and see that this user may use it (docker info)");
}

static int try_listener(void)
{
    struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
        return -1;
    return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER,
                        &(struct sock_fprog){1, &allow});
}

static int try_borrowing_a_descriptor(void)
{
    long self = syscall(SYS_pidfd_open, getpid(), 0);
    return self < 0 ? -1 : (int)syscall(SYS_pidfd_getfd, self, self, 0);
}

static int try_memfd(void)
{
    return memfd_create("trial", MFD_CLOEXEC);
}

/* The errno, or 0. In a child, which keeps whatever the attempt leaves. */
static int problem_of(int (*attempt)(void))
{
    int status;
    pid_t pid = fork();
    if (pid == 0)
        _exit(attempt() < 0 ? errno : 0);
    if (pid < 0 || waitpid(pid, &status, 0) < 0)
        return errno;
    return WIFEXITED(status) ? WEXITSTATUS(status) : EPERM;
}

static void examine_faults(struct checkup *checkup)
{
    int listener = problem_of(try_listener), borrowing = problem_of(try_borrowing_a_descriptor);
    report_word(checkup, "faults.calls", listener ? "blocked" : "ok", NULL);
    report_word(checkup, "faults.short_reads", listener || borrowing ? "blocked" : "ok", NULL);
    if (listener)
        report_note(checkup,
                    "faults in system calls need a seccomp listener; %s. Limits, damage "
                    "and signals still work",
                    listener == EBUSY
                        ? "another is installed, and there can be only one: under "
                          "WSL2, turn mirrored networking off, or use --backend docker"
                        : "that takes Linux 5.5, and a sandbox that allows it");
    else if (borrowing)
        report_note(checkup, "read:short and read:flip need pidfd_getfd: Linux 5.6, and in a "
                             "container --cap-add SYS_PTRACE");
}

void examine_tools(struct checkup *checkup)
{
    /* If our caller ignores it, every attempt would seem to fail. */
    signal(SIGCHLD, SIG_DFL);
    bool has_memfd = problem_of(try_memfd) == 0;
    report_word(checkup, "rescue", has_memfd ? "ok" : "needs-dir", NULL);
    if (!has_memfd)
        report_note(checkup, "there is no memfd_create here, so rescue needs --dir PATH");
    examine_bwrap(checkup);
    examine_docker(checkup);
    report_word(checkup, "backend.none", "ok", NULL);
    examine_faults(checkup);
}
