/* The options of a spec, as the commands that run trials offer them. */
#pragma once

#include "cli/options.h"
#include "lab/spec/options.h"

/* spec_options, with the completion of their values. The caller frees the table. */
struct option_spec *trial_options(struct spec *spec, unsigned groups);
/* Adds those of the given options that `table` has, but for the NULL-terminated `excepted`. */
void trial_options_select(const struct arguments *arguments, const struct option_spec *table,
                          const char *const *excepted, struct strings *selected);

#define OPTION_JOBS(jobs, usual)                                                                 \
    {                                                                                            \
        "jobs", "N", "trials at a time (" usual ")", option_integer, .target = (jobs), .min = 1, \
                                                                     .max = 256                  \
    }
#define USUAL_JOBS "what the CPUs and memory allow"
