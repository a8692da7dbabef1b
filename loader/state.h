/* A position as one line of text, with all that decides which samples stand before it. */
#pragma once

#include "loader/order.h"

#include <loaderlab.h>

int state_write(const struct order *order, uint64_t fingerprint, struct position position,
                char *text, size_t size, ll_error *err);
/* Fails unless the state was written for the same permutation and dataset. Its rank, world size and
 * batch size may be any. */
int state_read(const struct order *order, uint64_t fingerprint, const char *text,
               struct position *position, ll_error *err);
