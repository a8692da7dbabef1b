/* Messages that carry descriptors. Nothing here allocates, or makes a call that can be trapped. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

/* In the fourth argument, which sendmsg and execve do not use, it lets the call pass the agent's
 * filter. The subject's process needs that to hand the listener over and to start the command. */
#define TRAP_PASS UINT64_C(0x6c6f616465726c61)

enum {
    DESCRIPTORS_MAX = 8
};

/* Returns 0, or -1 with errno. */
int descriptors_send(int socket, const void *body, size_t size, const int *fds, size_t count);
/* Returns as recv does. Of the `count` descriptors, those that did not come are -1. */
ssize_t descriptors_receive(int socket, void *body, size_t size, int *fds, size_t count);
void descriptors_close(int *fds, size_t count);
