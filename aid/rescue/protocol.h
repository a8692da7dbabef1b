/* How the preload library speaks to the keeper, which holds descriptors by name.
 *
 * Each call is a connection of its own to an abstract SOCK_SEQPACKET socket: one request, and one
 * reply, an int that is an errno or 0. So the program keeps no descriptor and no lock of ours, and
 * neither fork, nor threads, nor closing every descriptor can disturb it.
 * Everything here is async-signal-safe.
 */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <sys/socket.h>
#include <sys/un.h>

#define RESCUE_SOCKET_VARIABLE "LOADERLAB_RESCUE_SOCKET"
/* Anyone can see the socket's name and connect. Only the command's descendants have the key. */
#define RESCUE_KEY_VARIABLE "LOADERLAB_RESCUE_KEY"
/* The keeper's user, so that no other can take its place once it has gone. */
#define RESCUE_USER_VARIABLE "LOADERLAB_RESCUE_USER"
/* Each is followed by a slash, which no name can hold. An empty one matches every name. */
#define RESCUE_PREFIXES_VARIABLE "LOADERLAB_RESCUE_PREFIXES"
#define RESCUE_DIRECTORY_VARIABLE "LOADERLAB_RESCUE_DIRECTORY"

enum {
    RESCUE_KEY_LENGTH = 32,
    RESCUE_PREFIXES_MAX = 1024,
};

enum operation {
    OPERATION_OPEN,           /* the reply brings the object */
    OPERATION_CREATE,         /* the request brings a new one; EEXIST if the name is taken */
    OPERATION_OPEN_OR_CREATE, /* as CREATE, but the reply brings the one that has the name */
    OPERATION_UNLINK,
};

struct request {
    char key[RESCUE_KEY_LENGTH];
    int operation;
    int flags;               /* how the keeper is to open the object that its reply brings */
    char name[NAME_MAX + 1]; /* as in /dev/shm: no slash, and "sem." before a semaphore's */
};

socklen_t protocol_address(const char *name, struct sockaddr_un *address);
/* `fd` may be -1. False, with errno, unless it was all sent. */
bool protocol_send(int link, const void *message, size_t length, int fd);
/* `fd` becomes the descriptor that came with it, or -1. False, with errno, unless a message of just
 * this length came: ECONNRESET if the peer has gone, EMFILE if the descriptor found no room. */
bool protocol_receive(int link, void *message, size_t length, int *fd);
