/* The kinds of damage that go by a file's records. Each also says whether a reader could tell. */
#pragma once

#include "faults/data/plan.h"

damage_plan plan_cut_record, plan_cut_between, plan_cut_footer, plan_zero_page;

/* Whether it has a format that those kinds know. */
bool has_records(struct bytes file);
