/* --shard and --run-id: which part of a suite or sweep this is, as typed or as a scheduler says. */
#pragma once

#include "base/option.h"

struct shard {
    int64_t index, count; /* from 1 */
    const char *run_id;   /* may be NULL */
};

option_parser option_shard; /* struct shard */

#define OPTION_SHARD(shard)                                                                    \
    {                                                                                          \
        "shard", "I/N",                                                                        \
            "only the Ith of N parts; auto or auto/N asks Slurm, Kubernetes or CI which part", \
            option_shard, .target = (shard)                                                    \
    }
#define OPTION_RUN_ID(shard)                                                             \
    {                                                                                    \
        "run-id", "ID", "the same in all shards of one run, such as CI's number for it", \
            option_string, .target = &(shard)->run_id                                    \
    }

/* The value of an option, such as "--out", among words that may not parse; else `usual`. */
const char *shard_peek_option(char **argv, const char *name, const char *usual);
