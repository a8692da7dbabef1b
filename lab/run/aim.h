/* Turns when=50% into the number of a call. */
#pragma once

#include "lab/run/control.h"

/* Adds the spec's faults to `aimed`, with no share left in them. If there is one, it runs the
 * command to count, and adds to `remarks` where that leads. */
int aim_faults(const struct spec *spec, struct controls *controls, struct place *place,
               struct strings *aimed, struct strings *remarks, struct error *err);
