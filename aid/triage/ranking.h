/* Weighs the causes against each other.
 *
 * A cause scores its strongest signature plus its adjustments, or the sum of its hints if that is
 * more. Hints are for what people tell in their own words, where no one phrase decides; their sum
 * is capped, so no heap of them makes a confident answer. `unknown` competes like any cause, with
 * the bare symptoms as its signatures: evidence weaker than those is not enough to name a cause.
 */
#pragma once

#include "aid/triage/sightings.h"

struct candidate {
    const struct cause *cause;
    int score;
    size_t position; /* of its strongest evidence */
    bool hinted;     /* the score is that of its hints */
    bool explained;  /* it is a consequence of a cause that ranks above it */
};

struct ranking {
    struct candidate *candidates; /* every cause, the likeliest first */
    size_t count;
    enum confidence confidence;
};

struct ranking ranking_make(struct sightings *sightings);
void ranking_free(struct ranking *ranking);
/* Whether the text speaks for this candidate enough to name it beside the first. */
bool candidate_is_rival(const struct candidate *candidate);
