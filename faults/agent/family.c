#include "faults/agent/family.h"

#include "faults/agent/journal.h"
#include "faults/ledger.h"
#include "observe/roles.h"

#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

const char *const role_names[] = {"main", "worker", "service", "launcher"};

static struct head *add_head(struct family *family, pid_t pid, int pidfd)
{
    family->heads = xrealloc(family->heads, family->count + 1, sizeof(struct head));
    family->heads[family->count] = (struct head){.pid = pid, .pidfd = pidfd};
    return &family->heads[family->count++];
}

void family_start(struct family *family, pid_t command)
{
    add_head(family, command, -1);
}

struct head *family_head(const struct family *family, pid_t pid)
{
    for (size_t i = 0; i < family->count; i++) {
        if (family->heads[i].pid == pid && !family->heads[i].ended)
            return &family->heads[i];
    }
    return NULL;
}

static void note_missed_main(struct family *family, pid_t pid)
{
    for (size_t i = 0; i < family->count; i++) {
        if (family->heads[i].pid == pid)
            return;
    }
    if (!family->missed_main)
        journal_add("exit", json_pack("{si sb}", "pid", pid, "main", true));
    family->missed_main = true;
}

void family_add_main(struct family *family, pid_t pid)
{
    struct head *head = family_head(family, pid);
    if (!head && family->count < LEDGER_STREAMS_MAX) {
        /* In this order, since its parent may reap it at any moment. */
        AUTO_CLOSE int pidfd = (int)syscall(SYS_pidfd_open, pid, 0);
        if (process_descends_from(pid, getpid()))
            head = add_head(family, pid, take_fd(&pidfd));
        else if (kill(pid, 0) < 0 && errno == ESRCH)
            note_missed_main(family, pid);
    }
    if (head)
        head->began_stream = true;
}

bool family_command_ended(const struct family *family)
{
    return family->heads[0].ended;
}

static bool is_main(const struct family *family, const struct head *head)
{
    return head && (head->began_stream || family->count == 1);
}

size_t family_count_mains(const struct family *family)
{
    size_t count = 0;
    for (size_t i = 0; i < family->count; i++)
        count += is_main(family, &family->heads[i]);
    return count;
}

/* The main process that it is, or descends from; NULL if there is none. */
static const struct head *main_above(const struct family *family, pid_t pid)
{
    for (struct process process; pid > 1 && process_read(pid, &process); pid = process.parent) {
        const struct head *head = family_head(family, pid);
        if (is_main(family, head))
            return head;
    }
    return NULL;
}

enum role family_role(const struct family *family, pid_t pid)
{
    const struct head *above = main_above(family, pid);
    if (above && above->pid == pid)
        return ROLE_MAIN;
    if (process_is_service(pid))
        return ROLE_SERVICE;
    return above ? ROLE_WORKER : ROLE_LAUNCHER;
}

int64_t family_rank(const struct family *family, pid_t pid)
{
    int64_t declared = process_declared_rank(pid);
    if (declared >= 0)
        return declared;
    const struct head *above = main_above(family, pid);
    int64_t rank = 0;
    for (const struct head *head = family->heads; above && head < above; head++)
        rank += head->began_stream;
    return above ? rank : -1;
}

/* `wait_status` is -1 if it is not known. */
static void note_end(struct family *family, struct head *head, int wait_status)
{
    json_t *event = json_pack("{si sb sb sb}", "pid", head->pid, "command", head == family->heads,
                              "main", is_main(family, head), "signalled", !!head->planned_signals);
    if (wait_status >= 0 && WIFSIGNALED(wait_status)) {
        int number = WTERMSIG(wait_status);
        json_object_set_new(event, "signal", json_integer(number));
        json_object_set_new(event, "planned",
                            json_boolean(head->planned_signals >> (number - 1) & 1));
    } else if (wait_status >= 0) {
        json_object_set_new(event, "status", json_integer(WEXITSTATUS(wait_status)));
    }
    journal_add("exit", event);
    cleanup_close(&head->pidfd);
    head->ended = true;
}

/* Its own parent reaps it. Before that /proc has the status, and after it, since Linux 6.15, the
 * pidfd. Older kernels may have lost it, which leaves the command's own status to go by. */
static int status_of_grandchild(const struct head *head)
{
    struct process process;
    if (process_read(head->pid, &process) && process.state == 'Z')
        return process.wait_status;
    enum {
        WANT_EXIT = 1 << 3
    };
    struct {
        uint64_t mask, cgroup;
        uint32_t identities[11];
        int32_t wait_status;
    } info = {.mask = WANT_EXIT};
    if (ioctl(head->pidfd, _IOWR(0xFF, 11, info), &info) == 0 && (info.mask & WANT_EXIT))
        return info.wait_status;
    return head->planned_signals >> (SIGKILL - 1) & 1 ? SIGKILL : -1;
}

bool family_reap(struct family *family)
{
    int status;
    pid_t pid;
    while ((pid = waitpid(-1, &status, WNOHANG | __WALL)) > 0) {
        struct head *head = family_head(family, pid);
        if (head)
            note_end(family, head, status);
    }
    for (struct head *head = family->heads; head < family->heads + family->count; head++) {
        if (head->pidfd >= 0 && poll(&(struct pollfd){head->pidfd, POLLIN, 0}, 1, 0) > 0)
            note_end(family, head, status_of_grandchild(head));
    }
    return pid == 0;
}

void family_kill(void)
{
    sigset_t child;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    /* A process in uninterruptible sleep may never go. */
    for (int64_t deadline = journal_now() + 10 * SECOND; journal_now() < deadline;) {
        pid_t reaped;
        while ((reaped = waitpid(-1, NULL, WNOHANG | __WALL)) > 0)
            continue;
        if (reaped < 0)
            return;
        /* As the first process of a PID namespace, one call outruns any fork bomb. */
        if (getpid() == 1) {
            kill(-1, SIGKILL);
        } else {
            AUTO_PROCESSES struct processes left = processes_of_tree(getpid());
            for (size_t i = 0; i < left.count; i++)
                kill(left.items[i].pid, SIGKILL);
        }
        struct timespec patience = to_timespec(20 * MILLISECOND);
        sigtimedwait(&child, NULL, &patience);
    }
}
