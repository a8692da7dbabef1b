/* An ordinary user's overlay cannot copy up what has another owner or group, as all in a shared
 * project folder has: each write there would fail with EOVERFLOW. */
#pragma once

#include "faults/sandbox/view.h"

/* Puts our own copy of each such entry that the user may change into the overlay's store. It leaves
 * what is there already, so damage must be applied first. */
int foreign_copy_up(const struct view *view, struct error *err);
