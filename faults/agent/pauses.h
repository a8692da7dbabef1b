/* The `pause` action: schedule noise. One process is stopped for a while, and then continued. */
#pragma once

#include "faults/agent/process_table.h"
#include "faults/agent/trigger.h"

/* Starts as {0}. */
struct pauses {
    struct pause *items;
    size_t count;
    int64_t batch_at, batch_gap; /* the latest batch, and the time since the one before */
};

/* For every batch, before any pauses_plan. */
void pauses_note_batch(struct pauses *pauses);
/* Plans a pause at some moment before the next batch is likely to come, unless the trigger still
 * has one. The trigger fires when the pause begins. */
void pauses_plan(struct pauses *pauses, const struct process_table *table, struct trigger *trigger,
                 pid_t main, uint64_t seed);
/* Begins and ends those that are due. Returns when to ask again, or NEVER. */
int64_t pauses_advance(struct pauses *pauses);
/* Continues every paused process now, and drops the pauses that have not begun. */
void pauses_end(struct pauses *pauses);
/* Before they get that signal: a paused process would take it late, and the end of its pause would
 * undo a STOP. */
void pauses_make_way(struct pauses *pauses, const struct processes *victims, int number);
