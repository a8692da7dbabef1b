/* The result of a sweep, for a terminal. */
#pragma once

#include "base/json.h"

void sweep_text_add(struct text *text, const json_t *original);
