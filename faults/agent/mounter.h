/* Makes the plan's mounts inside a bubblewrap that lends the agent its capabilities. Older
 * versions of bubblewrap can neither mount an overlay nor size a tmpfs. */
#pragma once

#include "faults/plan.h"

/* Then it gives up those capabilities. It does nothing for a plan without mounts. */
int mounter_run(struct plan *plan, struct error *err);
