/* The directories of --writable, among places whose writes are thrown away. What the subject moves
 * from the one to the other would be lost, and so would a new directory in place of one of them. */
#pragma once

#include "faults/agent/call.h"
#include "faults/plan.h"

void kept_start(const struct plan *plan);
/* False for a rename that must not happen. Its caller must get no answer either, since after a
 * failure `mv` and its like copy and delete. */
bool kept_allows(struct call *rename);
/* Whether it has met such a rename. The trial must then end. */
bool kept_is_threatened(void);
/* ERROR_INPUT if so, or if one of them is another directory than it was. */
int kept_check(struct error *err);
