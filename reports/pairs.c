#include "reports/pairs.h"

#include "base/cleanup.h"

#include <math.h>

/* Differences are logarithms of ratios, so none comes near this. */
#define FURTHEST_SHIFT 64.0

/* Neither the noise nor the effect is known, so the stake is split evenly among several bets. Each
 * risks a fraction of what it has, and wins or loses all of that at a distance of `cap`. */
static const struct {
    double fraction, cap;
} bets[] = {{0.95, 0.01}, {0.95, 0.06}, {0.7, 0.03}, {0.7, 0.15},
            {0.45, 0.06}, {0.45, 0.25}, {0.25, 0.1}, {0.12, 0.2}};

/* `side` is 1 to bet on above, and -1 on below. */
static bool wins(const struct values *differences, double side, double shift, double risk)
{
    size_t bet_count = ARRAY_LENGTH(bets);
    double wealth = 0;
    for (size_t bet = 0; bet < bet_count; bet++) {
        double growth = 1;
        for (size_t i = 0; i < differences->count; i++) {
            double gain = side * (differences->items[i] - shift) / bets[bet].cap;
            growth *= 1 + bets[bet].fraction * (gain < -1 ? -1 : gain > 1 ? 1 : gain);
        }
        wealth += growth / (double)bet_count;
    }
    return wealth >= 1 / risk;
}

bool pairs_show_above(const struct values *differences, double shift, double risk)
{
    return wins(differences, 1, shift, risk);
}

bool pairs_show_below(const struct values *differences, double shift, double risk)
{
    return wins(differences, -1, shift, risk);
}

static double find_bound(const struct values *differences, double side, double risk)
{
    double shown = -side * FURTHEST_SHIFT, open = side * FURTHEST_SHIFT;
    if (!wins(differences, side, shown, risk))
        return -side * INFINITY;
    while (fabs(open - shown) > 1e-6) {
        double middle = (shown + open) / 2;
        *(wins(differences, side, middle, risk) ? &shown : &open) = middle;
    }
    return shown;
}

double pairs_lower_bound(const struct values *differences, double risk)
{
    return find_bound(differences, 1, risk);
}

double pairs_upper_bound(const struct values *differences, double risk)
{
    return find_bound(differences, -1, risk);
}
