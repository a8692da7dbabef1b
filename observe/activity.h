/* Whether a silent process tree still works: does it compute, read or write? Loggers, metrics
 * threads and launchers do a little of that for ever, so it matters who does it, and how much. */
#pragma once

#include "observe/proc.h"

enum activity_level {
    ACTIVITY_NONE,
    ACTIVITY_TRICKLE, /* threads in the background have read or written a little */
    ACTIVITY_WORK,    /* one in the foreground has */
    ACTIVITY_HEAVY,   /* the tree has computed, or moved much data */
};

/* The caller sets the first four members, when the tree starts, and the rest to 0. */
struct activity {
    /* Whether any sign of life from this thread is work. */
    bool (*is_foreground)(void *context, pid_t pid, pid_t thread);
    void *context;
    int64_t window;   /* the time over which the background's I/O adds up */
    int64_t taken_at; /* clock_now() */

    struct effort *efforts; /* of each thread, by rising ID */
    size_t count;
    int64_t cpu_time;
    int64_t window_began_at, bytes_read, bytes_written;
    /* The longest that one thread waited for a CPU between the last two looks. */
    int64_t starved_for;
    bool is_blind; /* some thread's I/O is not shown to us, as another user's is not */
};

/* What processes_of_tree(root) have done since the last look. */
enum activity_level activity_look(struct activity *activity, pid_t root);
