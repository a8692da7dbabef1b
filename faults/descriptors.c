#include "faults/descriptors.h"

#include "base/cleanup.h"

#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>

union control {
    struct cmsghdr rights;
    char bytes[CMSG_SPACE(DESCRIPTORS_MAX * sizeof(int))];
};

int descriptors_send(int socket, const void *body, size_t size, const int *fds, size_t count)
{
    union control control = {.bytes = {0}};
    struct msghdr header = {.msg_iov = &(struct iovec){(void *)body, size}, .msg_iovlen = 1};
    if (count) {
        control.rights.cmsg_len = CMSG_LEN(count * sizeof *fds);
        control.rights.cmsg_level = SOL_SOCKET;
        control.rights.cmsg_type = SCM_RIGHTS;
        memcpy(CMSG_DATA(&control.rights), fds, count * sizeof *fds);
        header.msg_control = &control;
        header.msg_controllen = CMSG_SPACE(count * sizeof *fds);
    }
    long sent = TEMP_FAILURE_RETRY(syscall(SYS_sendmsg, socket, &header, MSG_NOSIGNAL, TRAP_PASS));
    return sent < 0 ? -1 : 0;
}

ssize_t descriptors_receive(int socket, void *body, size_t size, int *fds, size_t count)
{
    union control control;
    struct msghdr header = {.msg_iov = &(struct iovec){body, size},
                            .msg_iovlen = 1,
                            .msg_control = &control,
                            .msg_controllen = CMSG_LEN(count * sizeof *fds)};
    memset(fds, -1, count * sizeof *fds);
    ssize_t length = TEMP_FAILURE_RETRY(recvmsg(socket, &header, MSG_CMSG_CLOEXEC));
    const struct cmsghdr *rights = length > 0 ? CMSG_FIRSTHDR(&header) : NULL;
    if (rights)
        memcpy(fds, CMSG_DATA(rights), rights->cmsg_len - CMSG_LEN(0));
    return length;
}

void descriptors_close(int *fds, size_t count)
{
    for (size_t i = 0; i < count; i++)
        cleanup_close(&fds[i]);
}
