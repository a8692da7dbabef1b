/* Whether the loader or the model sets the pace, and what holds the loader back. */
#pragma once

#include "aid/monitor/finding.h"
#include "aid/monitor/history.h"

/* Always a finding: `none` if the loader costs training nothing that matters. */
struct finding slowness_find(const struct history *history);
/* The one that waits the most, for which the others then wait in their steps; or NULL. */
const struct rank *slowness_worst_rank(const struct history *history);
