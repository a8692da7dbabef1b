#include "faults/agent/warm.h"

#include "base/agent_link.h"
#include "base/units.h"
#include "faults/descriptors.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#define PROC_FLAGS (MS_NOSUID | MS_NODEV | MS_NOEXEC)

/* As bubblewrap does, since root needs no capability to write to these. */
static int mount_proc(void)
{
    static const char *const covered[] = {"/proc/sys", "/proc/sysrq-trigger", "/proc/irq",
                                          "/proc/bus"};
    if (mount("proc", "/proc", "proc", PROC_FLAGS, NULL) < 0)
        return -1;
    for (size_t i = 0; i < ARRAY_LENGTH(covered); i++) {
        if (access(covered[i], W_OK) == 0 &&
            (mount(covered[i], covered[i], NULL, MS_BIND, NULL) < 0 ||
             mount(NULL, covered[i], NULL, MS_REMOUNT | MS_BIND | MS_RDONLY | PROC_FLAGS, NULL) <
                 0))
            return -1;
    }
    return 0;
}

int warm_nest(struct error *err)
{
    close(WARM_PID_NAMESPACE_FD);
    close(WARM_USER_NAMESPACE_FD);
    pid_t pid = unshare(CLONE_NEWPID) < 0 ? -1 : fork();
    if (pid > 0) {
        close(WARM_LINK_FD);
        waitpid(pid, NULL, 0);
        _exit(0);
    }
    if (pid < 0 || mount_proc() < 0)
        return error_errno(err, ERROR_UNSUPPORTED, "cannot give the trial its own processes");
    return 0;
}

int warm_request(const struct plan *plan, const struct sock_fprog *filter, bool has_faults,
                 int output, int channel, struct error *err)
{
    static const char *const namespaces[] = {"pid", "mnt", "net", "ipc", "uts"};
    static struct warm_request request;
    AUTO_CLOSE int link = WARM_LINK_FD;
    AUTO_TEXT struct text settings = {0};
    text_addf(&settings, AGENT_LINK_VARIABLE "=%s", getenv(AGENT_LINK_VARIABLE));
    for (size_t i = 0; i < plan->late.count; i++) {
        text_add_bytes(&settings, "", 1);
        text_add(&settings, plan->late.items[i]);
    }
    if (settings.length + 2 > sizeof request.settings || filter->len > WARM_FILTER_MAX)
        return error_set(err, ERROR_UNSUPPORTED, "the trial is too large for the fork server");
    request.has_faults = has_faults;
    request.filter_length = filter->len;
    for (size_t i = 0; i < filter->len; i++)
        request.filter[i] = filter->filter[i];
    memcpy(request.settings, settings.data, settings.length);
    int fds[REQUEST_FDS] = {[REQUEST_CHANNEL] = channel, [REQUEST_OUTPUT] = output};
    for (size_t i = 0; i < ARRAY_LENGTH(namespaces); i++) {
        AUTO_FREE char *path = xformat("/proc/self/ns/%s", namespaces[i]);
        fds[REQUEST_PID_NAMESPACE + i] = open(path, O_RDONLY | O_CLOEXEC);
    }
    int sent = descriptors_send(link, &request, sizeof request, fds, REQUEST_FDS);
    descriptors_close(fds + REQUEST_PID_NAMESPACE, ARRAY_LENGTH(namespaces));
    return sent < 0 ? error_errno(err, ERROR_UNSUPPORTED, "cannot reach the fork server") : 0;
}

void warm_prepare_server(int output)
{
    /* The server reads it back, and prints it again in each trial. */
    fcntl(output, F_SETPIPE_SZ, (int)MIB);
    pid_t pid = fork();
    if (pid == 0)
        _exit(0);
    waitpid(pid, NULL, 0);
}

void warm_await_server(pid_t server, int lifeline)
{
    AUTO_CLOSE int process = (int)syscall(SYS_pidfd_open, server, 0);
    struct pollfd slots[] = {{process, POLLIN, 0}, {lifeline, POLLIN, 0}, {WARM_LINK_FD, 0, 0}};
    poll(slots, ARRAY_LENGTH(slots), process < 0 ? 0 : -1);
}
