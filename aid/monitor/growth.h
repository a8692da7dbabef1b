/* Memory, descriptors, mappings or /dev/shm that grow towards their limit. */
#pragma once

#include "aid/monitor/finding.h"
#include "aid/monitor/history.h"

/* The one that would meet its limit first. */
struct finding growth_find(const struct history *history);
/* Of its own memory. */
struct trend growth_of_member(const struct history *history, const struct member *member);
