/* Writes a whole dataset anew, with its victims damaged. */
#pragma once

#include "faults/data/damage.h"

/* A failure leaves nothing at the destination. */
int mirror_write(const struct damage_choice *choice, const char *destination, struct error *err);
