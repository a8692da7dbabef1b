/* Who waited for whom in a hang, by the Python stacks that the agent took. */
#pragma once

#include "faults/history.h"

/* Adds clauses that start with "; ", or nothing if the stacks do not show it. */
void waiting_describe(const struct history *history, struct text *text);
