/* Which of a control's streams each of another run's stands for. Names decide where they can. Where
 * a class was renamed, or a loader was replaced before it delivered, the order of their first
 * samples does, rank by rank. */
#pragma once

#include "lab/evidence/account.h"

/* Aliases for account_visit of `other`. */
NEVER_NULL json_t *streams_match(const struct account *control, const struct account *other);
