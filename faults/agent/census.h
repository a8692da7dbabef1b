/* What a main process and its workers hold at a batch, for the history. It reads their page tables,
 * so only a plan that asks for it has one. */
#pragma once

#include "faults/agent/process_table.h"

/* `batch` is its number in the whole ledger, from 1. */
void census_take(const struct process_table *table, pid_t main, int64_t batch);
