#include "faults/agent/client.h"

#include "base/clock.h"
#include "base/numbers.h"
#include "observe/tcp.h"
#include "observe/waits.h"

#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>

/* Forked workers hold their parent's connections too, so the eldest holder is taken. */
static pid_t find_holder(struct connection connection, struct tcp_end *end, int *fd)
{
    if (!tcp_find(connection.client_port, connection.server_port, end) || !end->inode)
        return 0;
    AUTO_PROCESSES struct processes tree = processes_of_tree(getpid());
    for (size_t i = 0; i < tree.count; i++) {
        if ((*fd = tcp_descriptor(tree.items[i].pid, end)) >= 0)
            return tree.items[i].pid;
    }
    return 0;
}

pid_t client_process(struct connection connection)
{
    struct tcp_end end;
    int fd;
    return find_holder(connection, &end, &fd);
}

static enum client_wait by_receive_timeout(pid_t pid, int fd)
{
    AUTO_CLOSE int process = (int)syscall(SYS_pidfd_open, pid, 0);
    AUTO_CLOSE int copy = (int)syscall(SYS_pidfd_getfd, process, fd, 0);
    struct timeval timeout;
    if (getsockopt(copy, SOL_SOCKET, SO_RCVTIMEO, &timeout, &(socklen_t){sizeof timeout}) < 0)
        return CLIENT_WAITS;
    return timeout.tv_sec || timeout.tv_usec ? CLIENT_WAITS_ON_TIMER : CLIENT_WAITS_FOR_EVER;
}

static enum client_wait weigh_wait(const struct wait *wait, int fd, int64_t least)
{
    static const char *const receives[] = {"read", "readv", "recvfrom", "recvmsg", NULL};
    static const char *const epolls[] = {"epoll_wait", "epoll_pwait", NULL};
    if (index_of(receives, wait->call) >= 0 && (int)wait->arguments[0] == fd)
        return by_receive_timeout(wait->pid, fd);
    int milliseconds = strcmp(wait->call, "poll") == 0     ? (int)wait->arguments[2]
                       : index_of(epolls, wait->call) >= 0 ? (int)wait->arguments[3]
                                                           : 0;
    return milliseconds * MILLISECOND >= least ? CLIENT_WAITS_ON_TIMER : CLIENT_WAITS;
}

/* Another thread, a loader's main process or an alarm may have the deadline. */
static bool is_unsupervised(const struct process_table *table, pid_t pid, pid_t thread)
{
    return thread == pid && process_table_role(table, pid) == ROLE_MAIN &&
           !thread_has_signal(pid, "SigCgt:", SIGALRM);
}

enum client_wait client_look(const struct process_table *table, struct connection connection,
                             int64_t least)
{
    struct tcp_end end;
    int fd;
    pid_t pid = find_holder(connection, &end, &fd);
    if (!pid || !end.is_established)
        return CLIENT_GONE;
    enum client_wait wait = CLIENT_WAITS;
    AUTO_WAITS struct waits threads = waits_of_process(pid, SIZE_MAX);
    for (size_t i = 0; i < threads.count; i++) {
        enum client_wait its = weigh_wait(&threads.items[i], fd, least);
        if (its != CLIENT_WAITS_FOR_EVER ||
            is_unsupervised(table, pid, threads.items[i].thread.pid))
            wait = (enum client_wait)lesser(wait, its);
    }
    return wait;
}
