#include "aid/rescue/store.h"

#include "base/alloc.h"
#include "base/cleanup.h"
#include "aid/rescue/descriptors.h"
#include "aid/rescue/protocol.h"

#include <fcntl.h>
#include <string.h>

struct shelf {
    int link; /* -1 for the one that is being filled, in this process */
    size_t count;
};

struct errand {
    int fd;
    int drop; /* else it is fetched */
};

static struct shelf *filling;
static size_t room_left;
/* By number, the descriptors of `filling`. */
static bool *held;
static size_t held_length;

static void begin_shelf(void)
{
    filling = xcalloc(1, sizeof *filling);
    filling->link = -1;
}

void store_start(size_t room)
{
    room_left = room;
    begin_shelf();
}

static bool is_held(int fd)
{
    return (size_t)fd < held_length && held[fd];
}

static bool belongs_to_shelf(int fd, const void *link)
{
    return fd <= STDERR_FILENO || fd == *(const int *)link || is_held(fd);
}

static _Noreturn void serve_as_shelf(int link)
{
    descriptors_close_others(belongs_to_shelf, &link);
    struct errand errand;
    for (int none; protocol_receive(link, &errand, sizeof errand, &none);) {
        if (errand.drop)
            close(errand.fd);
        if (!protocol_send(link, &errand, sizeof errand, errand.drop ? -1 : errand.fd))
            protocol_send(link, &errand, sizeof errand, -1);
    }
    _exit(0);
}

static bool fork_shelf(void)
{
    int ends[2];
    if (filling->count < 2 || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return false;
    AUTO_CLOSE int ours = ends[0], theirs = ends[1];
    pid_t pid = fork();
    if (pid == 0)
        serve_as_shelf(theirs);
    if (pid < 0)
        return false;
    for (int fd = 0; (size_t)fd < held_length; fd++) {
        if (held[fd])
            close(fd);
        held[fd] = false;
    }
    room_left += filling->count - 1;
    filling->link = take_fd(&ours);
    begin_shelf();
    return true;
}

bool store_put(int *fd, struct stored *stored)
{
    if (room_left == 0 && !fork_shelf())
        return false;
    if ((size_t)*fd >= held_length) {
        size_t length = 2 * (size_t)*fd + 1;
        held = xrealloc(held, length, sizeof *held);
        memset(held + held_length, 0, (length - held_length) * sizeof *held);
        held_length = length;
    }
    held[*fd] = true;
    room_left--;
    filling->count++;
    *stored = (struct stored){filling, take_fd(fd)};
    return true;
}

static int send_errand(struct stored stored, bool drop)
{
    struct errand errand = {stored.fd, drop};
    int fetched = -1;
    if (protocol_send(stored.shelf->link, &errand, sizeof errand, -1))
        protocol_receive(stored.shelf->link, &errand, sizeof errand, &fetched);
    return fetched;
}

int store_get(struct stored stored)
{
    return stored.shelf == filling ? fcntl(stored.fd, F_DUPFD_CLOEXEC, 0)
                                   : send_errand(stored, false);
}

void store_drop(struct stored stored)
{
    stored.shelf->count--;
    if (stored.shelf == filling) {
        held[stored.fd] = false;
        close(stored.fd);
        room_left++;
        return;
    }
    send_errand(stored, true);
    if (stored.shelf->count == 0) {
        close(stored.shelf->link);
        free(stored.shelf);
        room_left++;
    }
}
