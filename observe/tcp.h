/* Who is at one end of a TCP connection on this network's loopback. */
#pragma once

#include "observe/proc.h"

struct tcp_end {
    uid_t owner;
    uint64_t inode; /* 0 once no process holds it */
    bool is_established;
};

/* False if there is no such connection. */
bool tcp_find(uint16_t port, uint16_t peer_port, struct tcp_end *end);
/* The descriptor by which the process holds that socket, or -1. */
int tcp_descriptor(pid_t pid, const struct tcp_end *end);
