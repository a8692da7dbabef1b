/* One process's figures, for an observer that follows it for long and must cost it little. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* These take some microseconds to read. Sizes are in bytes. */
struct vitals {
    int64_t cpu_time;  /* its own, without its children's */
    int64_t cpu_wait;  /* how long its first thread has been ready to run and has had no CPU */
    int64_t anonymous; /* resident, also where a fork still shares it */
    int64_t shared;
    int64_t descriptors; /* -1 if we may not look */
};

/* These take a walk through its page tables. */
struct footprint {
    int64_t private_memory; /* the pages that it has written, and shares with nobody */
    int64_t mappings;
};

/* Both give false if the process has ended, or we may not look. */
bool vitals_read(pid_t pid, struct vitals *vitals);
bool footprint_read(pid_t pid, struct footprint *footprint);
/* Its soft limit, or 0. */
int64_t process_descriptor_limit(pid_t pid);
/* Whether it was forked, and has not called exec since. */
bool process_is_forked(pid_t pid);
/* Calls `visit` for each child, those that have ended too. Unlike processes_of_tree it looks at no
 * other process, unless the kernel keeps no lists of children. */
void process_visit_children(pid_t pid, void (*visit)(void *context, pid_t child), void *context);
/* As waitpid would give it, or -1. Anybody can learn it until the parent has reaped the process,
 * and from Linux 6.15 on afterwards too, by `pidfd`, which may be -1. */
int process_wait_status(pid_t pid, int pidfd);
