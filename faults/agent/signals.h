/* The `signal` action. */
#pragma once

#include "faults/agent/process_table.h"
#include "faults/fault.h"

/* Sends it, and notes that the plan did. False if the process is gone. */
bool signals_send(struct process_table *table, pid_t pid, int number);
/* Whom the fault names, around the main process that has just taken a batch. `draw` picks among
 * workers. */
struct processes signals_choose(const struct process_table *table, const struct fault *fault,
                                pid_t main, uint64_t draw);
/* False if there is nobody. */
bool signals_send_to_each(struct process_table *table, const struct processes *victims, int number);
/* The same, but it returns once the signal has had its effect. */
bool signals_send_at_batch(struct process_table *table, const struct processes *victims, pid_t main,
                           int number);
