/* The first cause of a job's failure, among its deaths and exceptions. */
#pragma once

#include "aid/monitor/finding.h"
#include "aid/monitor/history.h"
#include "aid/triage/triage.h"

/* `rules` read the exceptions' texts, and the history keeps what they make of each. Without
 * `has_failed`, the only finding is a worker's death that its loader did not get over. */
struct finding failure_find(struct history *history, const struct triage_rules *rules,
                            bool has_failed);
