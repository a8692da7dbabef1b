#include "aid/rescue/protocol.h"

#include "base/cleanup.h"

#include <stddef.h>
#include <string.h>

union control {
    struct cmsghdr header;
    char space[CMSG_SPACE(sizeof(int))];
};

socklen_t protocol_address(const char *name, struct sockaddr_un *address)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    size_t length = strnlen(name, sizeof address->sun_path - 1);
    memcpy(address->sun_path + 1, name, length);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + length);
}

bool protocol_send(int link, const void *message, size_t length, int fd)
{
    union control control = {.space = {0}};
    struct iovec body = {(void *)message, length};
    struct msghdr envelope = {.msg_iov = &body, .msg_iovlen = 1};
    if (fd >= 0) {
        control.header = (struct cmsghdr){
            .cmsg_len = CMSG_LEN(sizeof fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
        memcpy(CMSG_DATA(&control.header), &fd, sizeof fd);
        envelope.msg_control = &control;
        envelope.msg_controllen = sizeof control;
    }
    return TEMP_FAILURE_RETRY(sendmsg(link, &envelope, MSG_NOSIGNAL)) == (ssize_t)length;
}

bool protocol_receive(int link, void *message, size_t length, int *fd)
{
    union control control;
    struct iovec body = {message, length};
    /* Not CMSG_SPACE, whose padding has room for a second descriptor that nobody would close. */
    struct msghdr envelope = {.msg_iov = &body,
                              .msg_iovlen = 1,
                              .msg_control = &control,
                              .msg_controllen = CMSG_LEN(sizeof *fd)};
    *fd = -1;
    ssize_t received = TEMP_FAILURE_RETRY(recvmsg(link, &envelope, MSG_CMSG_CLOEXEC));
    if (received < 0)
        return false;
    const struct cmsghdr *rights = CMSG_FIRSTHDR(&envelope);
    if (rights && rights->cmsg_type == SCM_RIGHTS && rights->cmsg_len == CMSG_LEN(sizeof *fd))
        memcpy(fd, CMSG_DATA(rights), sizeof *fd);
    if (received == (ssize_t)length && !(envelope.msg_flags & (MSG_TRUNC | MSG_CTRUNC)))
        return true;
    cleanup_close(fd);
    errno = received == 0 ? ECONNRESET : envelope.msg_flags & MSG_CTRUNC ? EMFILE : EPROTO;
    return false;
}
