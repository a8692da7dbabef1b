/* The subject's processes by their roles: who is main, who is a worker, and how the mains end. */
#pragma once

#include "observe/proc.h"

enum role {
    ROLE_MAIN,
    ROLE_WORKER,
    ROLE_SERVICE,  /* such as Python's resource tracker */
    ROLE_LAUNCHER, /* outside every main process: torchrun, or a shell */
};

extern const char *const role_names[];

/* The command, or a process that began a stream. */
struct head {
    pid_t pid;
    int pidfd; /* -1 for the command, and once it has ended */
    bool began_stream, ended;
    uint64_t planned_signals; /* bit N - 1 for signal N */
    int64_t go_ahead_at;      /* a fault holds its next go-ahead until then */
};

struct family {
    struct head *heads; /* the command first */
    size_t count;
    bool missed_main; /* one had gone by the time that its begin was read */
};

void family_start(struct family *family, pid_t command);
/* Ignores a PID that is not one of the subject's. */
void family_add_main(struct family *family, pid_t pid);
/* NULL unless it is the command or a main process, and still runs. */
struct head *family_head(const struct family *family, pid_t pid);
bool family_command_ended(const struct family *family);
/* Those that have ended too. */
size_t family_count_mains(const struct family *family);

enum role family_role(const struct family *family, pid_t pid);
/* From its environment, else from the order in which the main processes began. */
int64_t family_rank(const struct family *family, pid_t pid);

/* Reaps children, and notes in the history each head that has ended. False if no child is left. */
bool family_reap(struct family *family);
/* Kills every process of the subject and waits, though not for ever, until they are gone. */
void family_kill(void);
