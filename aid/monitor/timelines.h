/* One node's history, as the page and the JSON file show it. */
#pragma once

#include "aid/monitor/history.h"

json_t *timelines_describe(const struct history *history, const char *node);
