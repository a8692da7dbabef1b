/* Gathers the quotes and the advice for the likeliest cause. */
#pragma once

#include "aid/triage/excerpt.h"
#include "aid/triage/rules.h"

struct diagnosis explain(const struct triage_rules *rules, struct excerpt *excerpt);
