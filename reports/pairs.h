/* What paired measurements say of a shift between two things, however often one looks.
 *
 * Each difference is taken to be symmetric about the true shift, which a coin that orders each pair
 * brings about whatever the noise is. A gambler bets, pair by pair, that differences lie above some
 * value. If the shift does not, the game is fair at best, and by Ville's inequality the chance that
 * the stake ever grows 1/risk times is at most `risk`. Gains are capped, so outliers count little.
 */
#pragma once

#include "reports/values.h"

/* Whether the differences show that the shift is above, or below, `shift`. */
bool pairs_show_above(const struct values *differences, double shift, double risk);
bool pairs_show_below(const struct values *differences, double shift, double risk);
/* The furthest shift for which those hold; infinite while there are too few pairs. */
double pairs_lower_bound(const struct values *differences, double risk);
double pairs_upper_bound(const struct values *differences, double risk);
