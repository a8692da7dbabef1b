/* A compressed file has its checksum at its end. A reader that streams it has delivered the spoiled
 * samples by the time that it can tell, so its error is honest, and yet it has not passed. */
#pragma once

#include "lab/evidence/evidence.h"
#include "reports/record.h"

/* For a record that has the findings on its processes and samples, and none from an inspection. */
void late_checksum_weigh(const struct launch_result *trial, const struct spec *spec,
                         struct record *record);
