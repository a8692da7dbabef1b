#include "faults/agent/event_log.h"

#include <fcntl.h>

static int history = -1;
static int64_t origin;

int event_log_open(const char *path, struct error *err)
{
    trial_clock_start();
    history = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
    return history < 0 ? error_errno(err, ERROR_SYSTEM, "cannot write %s", path) : 0;
}

void trial_clock_start(void)
{
    origin = clock_now();
}

int64_t trial_time(void)
{
    return clock_now() - origin;
}

static int64_t lines;

void trial_count_line(void)
{
    lines++;
}

int64_t trial_lines(void)
{
    return lines;
}

void event_log_add(const char *event, json_t *members)
{
    history_append(history, event, trial_time(), members);
}
