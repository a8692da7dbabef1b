/* Where each process of a job that stands still is, without ptrace and without ending it. */
#pragma once

#include "aid/monitor/history.h"

struct stack {
    pid_t pid;
    char *who;
    char *waits_in;       /* its first thread, as the kernel tells */
    char *python;         /* all its threads; "" if it gave none */
    bool is_on_own_lock;  /* its first thread waits, with no timeout, on a lock of this process's */
    bool is_on_some_lock; /* on one of which nothing more can be seen */
    size_t threads;
};

struct stacks {
    struct stack *items;
    size_t count;
};

/* With no `channel` it asks no process anything, and has only what the kernel tells. */
struct stacks stacks_take(const struct history *history, const struct channel *channel);
const struct stack *stacks_find(const struct stacks *stacks, pid_t pid);
/* The frames of the thread that runs the script or the worker. The caller frees them. */
NEVER_NULL char *stack_main_thread(const struct stack *stack);
/* "train.py:12 in step": that thread's innermost frame outside installed packages; or NULL. */
char *stack_own_line(const struct stack *stack);
/* For people: the main thread first, with short paths, and without the frames that start threads
 * and workers. The caller frees it. */
NEVER_NULL char *stack_shorten(const struct stack *stack);
void stacks_free(struct stacks *stacks);
