/* Adds the hook's events to the history. */
#pragma once

#include "aid/monitor/history.h"

/* Returns whether a loader has given up waiting for its workers, which may still be stuck. */
bool events_take(struct history *history, struct channel *channel);
