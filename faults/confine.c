#include "faults/confine.h"

#include "base/agent_link.h"
#include "faults/descriptors.h"
#include "faults/landlock.h"

#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

/* Newer than some distributions' headers: Linux 5.19. */
#define WAIT_KILLABLE_RECV (1UL << 5)

const char *const gpu_sockets[] = {"/run/nvidia-persistenced", "/run/nvidia-fabricmanager", NULL};

static int send_listener(int channel, int listener)
{
    return descriptors_send(channel, &(struct error){0}, sizeof(struct error), &listener, 1);
}

int confine_files(const struct strings *writable, struct error *err)
{
    return landlock_restrict(writable, gpu_sockets, err);
}

int confine_listen(int channel, struct error *err)
{
    struct sockaddr_un address;
    socklen_t length = agent_link_address(getenv(AGENT_LINK_VARIABLE), &address);
    AUTO_CLOSE int listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener < 0 || bind(listener, (struct sockaddr *)&address, length) < 0 ||
        listen(listener, SOMAXCONN) < 0 || send_listener(channel, listener) < 0)
        return error_errno(err, ERROR_SYSTEM, "cannot listen for the subject");
    return 0;
}

static int install(const struct sock_fprog *filter)
{
    /* SPEC_ALLOW: older kernels would slow a filtered process down with a mitigation. */
    unsigned long flags = SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_SPEC_ALLOW;
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
        return -1;
    long listener =
        syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags | WAIT_KILLABLE_RECV, filter);
    if (listener < 0 && errno == EINVAL)
        listener = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, filter);
    return (int)listener;
}

int confine_calls(const struct sock_fprog *filter, bool has_faults, int channel, struct error *err)
{
    if (!filter->len)
        return 0;
    AUTO_CLOSE int listener = install(filter);
    /* Where no listener can be had, a trial that needs it only for its guards goes without. */
    if (listener < 0 ? has_faults : send_listener(channel, listener) < 0)
        return error_errno(
            err, ERROR_UNSUPPORTED, "faults in system calls need a seccomp listener, and %s",
            errno == EBUSY ? "another one is installed here" : "none can be installed");
    return 0;
}
