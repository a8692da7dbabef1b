/* Random cases for property tests. They are the same in every run, unless LOADERLAB_TEST_SEED says
 * otherwise. */
#pragma once

#include "base/random.h"
#include "base/tests/unit.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stdlib.h>

static uint64_t property_state;

/* Call it first in each test. */
static inline void property_begin(void)
{
    const char *given = getenv("LOADERLAB_TEST_SEED");
    char *end = NULL;
    property_state = given ? strtoull(given, &end, 10) : 1;
    if (given && (end == given || *end))
        fail_msg("LOADERLAB_TEST_SEED is '%s', which is not a number", given);
    print_message("LOADERLAB_TEST_SEED=%" PRIu64 "\n", property_state);
}

/* Both ends are included. */
static inline int any_between(int least, int most)
{
    return least + (int)random_below(&property_state, (uint64_t)(most - least) + 1);
}

static inline bool one_in(int count)
{
    return any_between(1, count) == 1;
}

static inline uint64_t any_number(void)
{
    return random_next(&property_state);
}
