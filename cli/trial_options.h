/* The TRIAL OPTIONS that run, suite, reproduce and sweep share. */
#pragma once

#include "cli/options.h"
#include "lab/trial.h"

/* Tables that parse into `trial`; the caller frees them. --shm stands apart, since `suite` takes a
 * list there. */
struct option_spec *trial_options(struct trial *trial);
option_parser option_shm; /* struct limits */

#define LIMITS_HEADING "Limits of a trial"
#define OPTION_SHM(limits)                                                                  \
    {                                                                                       \
        "shm", "SIZE|ro|none", "the size of /dev/shm, or read-only, or absent", option_shm, \
            .target = (limits), .heading = LIMITS_HEADING                                   \
    }
