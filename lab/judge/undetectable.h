/* Damage may leave a valid file, such as JSONL that ends with a whole line. What is lost to it is
 * not the loader's failure, and yet the loader has not passed. */
#pragma once

#include "lab/evidence/evidence.h"
#include "reports/record.h"

/* For a record that has the findings on its processes and samples, and none from an inspection. */
void undetectable_weigh(const struct damage_list *damage, struct record *record);
