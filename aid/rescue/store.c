#include "aid/rescue/store.h"

#include "aid/rescue/descriptors.h"
#include "aid/rescue/protocol.h"
#include "base/alloc.h"
#include "base/cleanup.h"

#include <fcntl.h>
#include <string.h>

/* The descriptors that one process has. */
struct group {
    int link; /* to its helper; -1 for the local one, which is being filled */
    size_t count;
};

struct helper_request {
    int fd;
    int drop; /* else it is fetched */
};

static struct group *local;
static size_t room_left;
/* By number, the descriptors of `local`. */
static bool *held;
static size_t held_length;

static void begin_group(void)
{
    local = xcalloc(1, sizeof *local);
    local->link = -1;
}

void store_start(size_t room)
{
    room_left = room;
    begin_group();
}

static bool is_held(int fd)
{
    return (size_t)fd < held_length && held[fd];
}

static bool belongs_to_helper(int fd, const void *link)
{
    return fd <= STDERR_FILENO || fd == *(const int *)link || is_held(fd);
}

static _Noreturn void serve_as_helper(int link)
{
    descriptors_close_others(belongs_to_helper, &link);
    struct helper_request request;
    for (int none; protocol_receive(link, &request, sizeof request, &none);) {
        if (request.drop)
            close(request.fd);
        if (!protocol_send(link, &request, sizeof request, request.drop ? -1 : request.fd))
            protocol_send(link, &request, sizeof request, -1);
    }
    _exit(0);
}

static bool fork_helper(void)
{
    int ends[2];
    if (local->count < 2 || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return false;
    AUTO_CLOSE int ours = ends[0], theirs = ends[1];
    pid_t pid = fork();
    if (pid == 0)
        serve_as_helper(theirs);
    if (pid < 0)
        return false;
    for (int fd = 0; (size_t)fd < held_length; fd++) {
        if (held[fd])
            close(fd);
        held[fd] = false;
    }
    room_left += local->count - 1;
    local->link = take_fd(&ours);
    begin_group();
    return true;
}

bool store_put(int *fd, struct stored *stored)
{
    if (room_left == 0 && !fork_helper())
        return false;
    if ((size_t)*fd >= held_length) {
        size_t length = 2 * (size_t)*fd + 1;
        held = xrealloc(held, length, sizeof *held);
        memset(held + held_length, 0, (length - held_length) * sizeof *held);
        held_length = length;
    }
    held[*fd] = true;
    room_left--;
    local->count++;
    *stored = (struct stored){local, take_fd(fd)};
    return true;
}

static int ask_helper(struct stored stored, bool drop)
{
    struct helper_request request = {stored.fd, drop};
    int fetched = -1;
    if (protocol_send(stored.group->link, &request, sizeof request, -1))
        protocol_receive(stored.group->link, &request, sizeof request, &fetched);
    return fetched;
}

int store_get(struct stored stored)
{
    return stored.group == local ? fcntl(stored.fd, F_DUPFD_CLOEXEC, 0) : ask_helper(stored, false);
}

void store_drop(struct stored stored)
{
    stored.group->count--;
    if (stored.group == local) {
        held[stored.fd] = false;
        close(stored.fd);
        room_left++;
        return;
    }
    ask_helper(stored, true);
    if (stored.group->count == 0) {
        close(stored.group->link);
        free(stored.group);
        room_left++;
    }
}
