/* The `signal` action. */
#pragma once

#include "faults/agent/process_table.h"
#include "faults/fault.h"

/* Sends it, and notes that the plan did. False if the process is gone. */
bool signals_send(struct process_table *table, pid_t pid, int number);
/* Signals whom the fault names, around the main process that has just taken a batch, and returns
 * once the signal has had its effect. `draw` picks among workers. False if there is nobody. */
bool signals_send_at_batch(struct process_table *table, const struct fault *fault, pid_t main,
                           uint64_t draw);
