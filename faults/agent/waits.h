/* Where each thread of a subject that hangs is waiting. */
#pragma once

#include "faults/agent/ledger_tail.h"

/* Notes it in the history. */
void waits_report(const struct process_table *table, const struct ledger_tail *ledger);
