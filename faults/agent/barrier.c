#include "faults/agent/barrier.h"

#include "base/agent_link.h"
#include "faults/agent/event_log.h"
#include "observe/proc.h"

#include <inttypes.h>

void barrier_name(void)
{
    /* Without a sandbox, several agents share one space of names. */
    char name[64];
    snprintf(name, sizeof name, "loaderlab-%d-%" PRId64, getpid(), clock_now());
    setenv(AGENT_LINK_VARIABLE, name, true);
}

void barrier_close(struct barrier *barrier)
{
    while (barrier->count > 0)
        cleanup_close(&barrier->clients[--barrier->count].fd);
    cleanup_close(&barrier->listener);
}

void barrier_accept(struct barrier *barrier)
{
    for (int fd;
         (fd = accept4(barrier->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK)) >= 0;) {
        struct ucred peer;
        socklen_t length = sizeof peer;
        /* A request can set off a signal to whoever made it, so only the subject may ask. */
        if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &length) < 0 ||
            !process_descends_from(peer.pid, getpid())) {
            close(fd);
            continue;
        }
        barrier->clients = xrealloc(barrier->clients, barrier->count + 1, sizeof(struct client));
        barrier->clients[barrier->count++] = (struct client){.fd = fd, .pid = peer.pid};
    }
}

bool barrier_has_client(const struct barrier *barrier, pid_t pid)
{
    for (size_t i = 0; i < barrier->count; i++) {
        if (barrier->clients[i].pid == pid)
            return true;
    }
    return false;
}

bool barrier_receive(struct client *client, char *request, size_t size)
{
    ssize_t length = recv(client->fd, request, size - 1, 0);
    if (length == 0 || (length < 0 && errno != EAGAIN))
        cleanup_close(&client->fd);
    request[length > 0 ? length : 0] = '\0';
    return length > 0;
}

void barrier_answer_at(struct client *client, int64_t time, int answer)
{
    client->answer_at = time > 0 ? time : 1;
    client->answer = answer;
}

int64_t barrier_release(struct barrier *barrier)
{
    int64_t next = NEVER;
    size_t kept = 0;
    for (size_t i = 0; i < barrier->count; i++) {
        struct client client = barrier->clients[i];
        if (client.fd < 0)
            continue;
        if (client.answer_at && client.answer_at <= trial_time()) {
            char answer[16];
            int length = snprintf(answer, sizeof answer, "%d", client.answer);
            send(client.fd, answer, (size_t)length, MSG_NOSIGNAL);
            client.answer_at = 0;
        }
        if (client.answer_at && client.answer_at < next)
            next = client.answer_at;
        barrier->clients[kept++] = client;
    }
    barrier->count = kept;
    return next;
}
