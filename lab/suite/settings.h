/* What the user asks of a suite. */
#pragma once

#include "lab/spec/spec.h"

/* Beside the values of --shm: no limit, and the label of a scenario that sets its own. */
#define SHM_LABEL_AMPLE "ample"
#define SHM_LABEL_OWN "own"

enum {
    GENERATED_SAMPLES = 256,
    GENERATED_SAMPLES_MIN = 128, /* faults in mid-epoch need an epoch to land in */
    GENERATED_SAMPLES_MAX = 65536,
};

struct suite_settings {
    struct strings scenarios; /* directories or files; none means the built-in ones */
    struct strings subjects;  /* as given to --subject */
    struct strings shm;
    const char *filter;         /* PCRE2, against FAMILY/TITLE; may be NULL */
    int64_t shard, shard_count; /* from 1 */

    /* The trial options, with --data and the user's own command, which the suite serves itself. */
    const struct spec *common;
    struct strings options; /* the others as they were typed, for every trial */
    const char *features;   /* what that command has, with commas; may be NULL */
    const char *python;     /* may be NULL */
    const char *run_id;     /* the same in all shards of one run; may be NULL */
    const char *out;
    int64_t samples; /* of an epoch; 0 if the user has not said */
    int64_t jobs;
    bool resume, cold;
};

#define AUTO_SUITE_SETTINGS CLEANUP(suite_settings_free)

static inline void suite_settings_free(struct suite_settings *settings)
{
    strings_free(&settings->scenarios);
    strings_free(&settings->subjects);
    strings_free(&settings->shm);
    strings_free(&settings->options);
}
