/* What a process and all its descendants take of the machine, cheaply enough to ask often. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

/* The times can fall from one look to the next: a thread that ends takes its `cpu_wait` with it,
 * and an orphan that leaves the tree takes its `cpu_time`. */
struct usage {
    int64_t cpu_time; /* with that of the children that they have reaped, in steps of 10 ms */
    int64_t cpu_wait; /* how long their threads have been ready to run and have had no CPU */
    int64_t memory;   /* resident bytes but those of files; a shared page counts in each process */
    int processes;    /* 0 once `root` has been reaped */
    int busy_threads; /* those that run, or are ready to */
};

struct usage usage_of_tree(pid_t root);
