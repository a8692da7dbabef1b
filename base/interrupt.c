#include "base/interrupt.h"

#include "base/cleanup.h"

#include <signal.h>
#include <sys/eventfd.h>

static volatile sig_atomic_t caught;
static int event = -1;

static void note_signal(int number)
{
    int saved = errno;
    if (!caught)
        caught = number;
    eventfd_write(event, 1);
    errno = saved;
}

void interrupt_catch(void)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
    if (event >= 0)
        return;
    event = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    signal(SIGCHLD, SIG_DFL);
    for (size_t i = 0; i < ARRAY_LENGTH(signals); i++) {
        struct sigaction before, action = {.sa_handler = note_signal};
        sigaction(signals[i], &action, &before);
        /* Under nohup a hang-up must stay harmless. */
        if (signals[i] == SIGHUP && before.sa_handler == SIG_IGN)
            sigaction(SIGHUP, &before, NULL);
    }
}

int interrupt_check(struct error *err)
{
    return caught ? error_set(err, ERROR_INTERRUPTED, "interrupted") : 0;
}

int interrupt_fd(void)
{
    return event;
}

void interrupt_finish(void)
{
    if (!caught)
        return;
    signal(caught, SIG_DFL);
    raise(caught);
}
