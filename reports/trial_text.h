/* One record in a few lines, for the person who has just run its trial. */
#pragma once

#include "reports/record.h"

void trial_text_add(struct text *text, const struct record *original);
