/* A spec as options. One table parses them, prints the replay line, and says what a control
 * depends on. */
#pragma once

#include "base/option.h"
#include "lab/spec/spec.h"

/* Which options a command offers. */
enum {
    SPEC_SHARED = 1 << 0, /* the trial options of every command */
    SPEC_SHM = 1 << 1,    /* apart, since `suite` takes a list there and `fit` searches */
    SPEC_SINGLE = 1 << 2, /* those that concern one trial alone, as `run` has them */
    SPEC_ALL = SPEC_SHARED | SPEC_SHM | SPEC_SINGLE,
};

/* A table that parses into `spec`; the caller frees it. */
struct option_spec *spec_options(struct spec *spec, unsigned groups);
/* Parses a copy of the words, which hold only options. */
int spec_apply(struct spec *spec, const struct strings *words, struct error *err);
/* Adds the options in which it differs from the defaults, such that spec_apply reads them back. */
void spec_print(const struct spec *spec, struct strings *words);
/* The `loaderlab run` that repeats the trial; the caller frees it. */
char *spec_replay_line(const struct spec *spec);
/* Equal for specs whose controls are the same run, given the same files and environment. */
uint64_t spec_hash_control(const struct spec *spec);
