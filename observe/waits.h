/* Where each thread of a process tree is waiting, as far as the kernel tells. */
#pragma once

#include "observe/proc.h"

#include <limits.h>

/* A string is "" if it does not apply, or we may not look. */
struct wait {
    pid_t pid;
    struct process thread;
    char call[32];            /* the system call that it is in */
    char file[PATH_MAX];      /* what that call reads, writes or locks */
    char kernel_function[64]; /* where it sleeps */
    uint64_t arguments[4];    /* the first of the call's */
};

struct waits {
    struct wait *items;
    size_t count;
};

#define AUTO_WAITS CLEANUP(waits_free)

/* The first `most` threads of processes_of_tree(root). */
struct waits waits_of_tree(pid_t root, size_t most);
/* The first `most` threads of one process. */
struct waits waits_of_process(pid_t pid, size_t most);
void waits_free(struct waits *waits);
/* "read of /data/train.rec (pipe_read)". The caller frees it. */
NEVER_NULL char *wait_describe(const struct wait *wait);
/* "sleeping" for 'S', and so on. */
const char *process_state_name(char state);
