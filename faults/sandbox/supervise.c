#include "faults/sandbox/supervise.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "faults/sandbox/echo.h"
#include "faults/sandbox/spawn.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

/* For a sandbox to start or to end. Beyond it, its engine or its agent is stuck. */
#define PATIENCE (60 * SECOND)
enum {
    ECHO_INTERVAL_MS = 50
};

static void await_end(const struct launch *launch, const char *files, pid_t pid, int *lifeline,
                      struct nudge nudge, struct echo *echo)
{
    const struct plan_numbers *plan = &launch->plan->numbers;
    int64_t since = clock_now(), allowed = plan->timeout / 2 + plan->grace / 2 + PATIENCE;
    AUTO_CLOSE int process = (int)syscall(SYS_pidfd_open, pid, 0);
    AUTO_FREE char *idle = xformat("%s/" IDLE_FILE, files);
    AUTO_FREE char *history = xformat("%s/" HISTORY_FILE, files);
    int64_t nudge_at = since + SECOND;
    while (waitpid(pid, NULL, WNOHANG) == 0) {
        struct pollfd slots[] = {{*lifeline < 0 ? -1 : interrupt_fd(), POLLIN, 0},
                                 {process, POLLIN, 0}};
        poll(slots, ARRAY_LENGTH(slots), ECHO_INTERVAL_MS);
        echo_more(echo, false);
        if (plan->reports_load)
            launch->note_idle(launch->context, access(idle, F_OK) == 0);
        if (nudge.call && clock_now() > nudge_at && access(history, F_OK) < 0) {
            nudge.call(nudge.context);
            nudge_at = clock_now() + SECOND;
        }
        /* In halves, so that the longest durations do not overflow. */
        bool overdue = (clock_now() - since) / 2 > allowed;
        if (overdue && *lifeline < 0)
            kill(pid, SIGKILL);
        if (overdue || slots[0].revents) {
            cleanup_close(lifeline);
            since = clock_now();
            allowed = PATIENCE / 2;
        }
    }
    echo_more(echo, true);
}

int supervise(const struct launch *launch, const struct strings *command, const char *files,
              struct nudge nudge, struct text *said, struct error *err)
{
    AUTO_FREE char *fifo = xformat("%s/" LIFELINE_FILE, files);
    AUTO_FREE char *output = xformat("%s/" OUTPUT_FILE, files);
    unlink(fifo); /* of a route that did not start */
    AUTO_CLOSE int lifeline = mkfifo(fifo, 0600) < 0 ? -1 : open(fifo, O_RDWR | O_CLOEXEC);
    if (lifeline < 0 || fchmod(lifeline, 0644) < 0)
        return error_errno(err, ERROR_SYSTEM, "cannot make the FIFO %s", fifo);
    AUTO_CLOSE int log = memfd_create("log", MFD_CLOEXEC);
    pid_t pid = log < 0 ? -1 : spawn_start(command->items, log, launch->lent);
    if (pid < 0)
        return error_errno(err, ERROR_UNSUPPORTED, "cannot run %s", command->items[0]);
    await_end(launch, files, pid, &lifeline, nudge,
              &(struct echo){.path = launch->echo_output ? output : NULL});
    spawn_read_log(log, said);
    return interrupt_check(err);
}
