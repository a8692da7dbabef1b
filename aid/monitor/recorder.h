/* Follows a job until it ends, and keeps its report up to date. */
#pragma once

#include "aid/monitor/channel.h"
#include "aid/monitor/monitor.h"

/* What the launcher tells the recorder. */
struct notice {
    enum {
        NOTICE_SIGNAL, /* the job has been told to end */
        NOTICE_END,
    } kind;
    int status;
};

struct recording {
    const struct monitor_options *options;
    pid_t job;
    const char *command; /* with no secret */
    struct channel channel;
    int notices;      /* -1 if the monitor has attached to the job */
    int starting_gun; /* it closes this once it knows how things stood before the job; or -1 */
};

/* Returns -1 if its last report could not be written, which it has said on standard error. */
int recorder_run(struct recording *recording);
