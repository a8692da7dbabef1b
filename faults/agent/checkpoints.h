/* The files that a job saves between its batches, and which of them a later run reads. They are its
 * checkpoints, and tell the judge where that run has to go on. */
#pragma once

#include "faults/agent/call.h"
#include "faults/agent/ledger_tail.h"

/* It keeps both pointers. `own` is the agent's directory. */
void checkpoints_start(const struct ledger_tail *tail, const struct process_table *processes,
                       const char *own);
/* An open or a rename, before it runs. */
void checkpoints_note_call(struct call *call);
/* Whether that write goes to a file that the job has begun since its last batch. */
bool checkpoints_is_saving(struct call *write);
void checkpoints_note_batch(pid_t main);
/* Before a signal: what the process is still writing may be cut short. */
void checkpoints_note_victim(pid_t pid);
/* Once every process of the run has gone. Returns a file that it left unfinished, or NULL. */
const char *checkpoints_end_run(void);
