#include "faults/serve/connection.h"

#include "faults/serve/link.h"
#include "observe/tcp.h"

#include <event2/bufferevent.h>
#include <event2/event.h>
#include <linux/sockios.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>

static int socket_of(struct evhttp_connection *connection)
{
    return bufferevent_getfd(evhttp_connection_get_bufferevent(connection));
}

uint16_t connection_client_port(struct evhttp_connection *connection)
{
    char *address;
    uint16_t port;
    evhttp_connection_get_peer(connection, &address, &port);
    return port;
}

bool connection_is_users(struct evhttp_connection *connection)
{
    /* By descriptor, the cookie of the socket that was last found to be: looking is slow. */
    static uint64_t known[1024];
    if (!link_is_exposed())
        return true;
    int fd = socket_of(connection);
    uint64_t cookie = 0, *slot = &known[(size_t)fd % ARRAY_LENGTH(known)];
    getsockopt(fd, SOL_SOCKET, SO_COOKIE, &cookie, &(socklen_t){sizeof cookie});
    if (cookie && cookie == *slot)
        return true;
    struct sockaddr_in own = {0};
    struct tcp_end client;
    getsockname(fd, (struct sockaddr *)&own, &(socklen_t){sizeof own});
    if (!tcp_find(connection_client_port(connection), ntohs(own.sin_port), &client) ||
        !client.inode || client.owner != geteuid())
        return false;
    *slot = cookie;
    return true;
}

void connection_watch_for_close(struct evhttp_connection *connection, bool watches)
{
    struct bufferevent *stream = evhttp_connection_get_bufferevent(connection);
    if (!watches) {
        bufferevent_disable(stream, EV_READ);
        return;
    }
    /* libevent must not be shown a further request while this one has no reply. */
    bufferevent_data_cb on_written;
    bufferevent_event_cb on_event;
    void *context;
    bufferevent_getcb(stream, NULL, &on_written, &on_event, &context);
    bufferevent_setcb(stream, NULL, on_written, on_event, context);
    bufferevent_enable(stream, EV_READ);
}

bool connection_add_file(struct evbuffer *buffer, int fd, int64_t offset, int64_t length)
{
    evbuffer_set_flags(buffer, EVBUFFER_FLAG_DRAINS_TO_FD);

    struct evbuffer_file_segment *segment = evbuffer_file_segment_new(
        fd, offset, length, EVBUF_FS_DISABLE_MMAP | EVBUF_FS_DISABLE_LOCKING);
    if (!segment || evbuffer_add_file_segment(buffer, segment, 0, length) < 0)
        return false;
    evbuffer_file_segment_free(segment);
    return true;
}

bool connection_flush(struct evhttp_connection *connection)
{
    struct evbuffer *output = bufferevent_get_output(evhttp_connection_get_bufferevent(connection));
    int fd = socket_of(connection);
    evbuffer_unfreeze(output, true);
    /* So that a head and the file after it wake the client once. */
    setsockopt(fd, IPPROTO_TCP, TCP_CORK, &(int){1}, sizeof(int));
    while (evbuffer_get_length(output) && evbuffer_write(output, fd) > 0)
        continue;
    setsockopt(fd, IPPROTO_TCP, TCP_CORK, &(int){0}, sizeof(int));
    evbuffer_freeze(output, true);
    return evbuffer_get_length(output) == 0;
}

struct event *connection_await_end(struct evhttp_connection *connection, bool ends_reply,
                                   event_callback_fn callback, void *context)
{
    int fd = socket_of(connection);
    bufferevent_disable(evhttp_connection_get_bufferevent(connection), EV_READ | EV_WRITE);
    if (ends_reply)
        shutdown(fd, SHUT_WR);
    struct event *event = event_new(evhttp_connection_get_base(connection), fd,
                                    EV_READ | EV_PERSIST, callback, context);
    event_add(event, NULL);
    return event;
}

enum client_end connection_client_end(struct evhttp_connection *connection)
{
    char ignored[4096];
    int fd = socket_of(connection), unacknowledged = 0;
    ssize_t got = recv(fd, ignored, sizeof ignored, MSG_DONTWAIT);
    if (got > 0 || (got < 0 && errno == EAGAIN))
        return CLIENT_STAYS;
    /* Our own end of file counts as one byte. */
    ioctl(fd, SIOCOUTQ, &unacknowledged);
    return got < 0 || unacknowledged > 1 ? CLIENT_LEFT_EARLY : CLIENT_READ_ALL;
}

void connection_close(struct evhttp_connection *connection, bool resets)
{
    /* This sends RST at once. SO_LINGER would come after libevent's orderly shutdown. */
    if (resets)
        (void)!connect(socket_of(connection), &(struct sockaddr){.sa_family = AF_UNSPEC},
                       sizeof(struct sockaddr));
    evhttp_connection_free(connection);
}
