/* The record of a triage: the likeliest cause, with what the text shows and what to do. */
#pragma once

#include "aid/triage/excerpt.h"
#include "aid/triage/rules.h"

json_t *diagnose(const struct triage_rules *rules, struct excerpt *excerpt);
