/* The shards of a sweep as files, DIRECTORY/sweep-I-of-N.json, and their merge. */
#pragma once

#include "lab/sweep/result.h"

struct shard_file {
    const char *directory;
    int64_t shard, shards;
    const char *plan;   /* a digest of all that decides the trials */
    const char *run_id; /* NULL: runs are told apart by `starts` */
    int64_t starts;     /* how often this shard has been started there; shards_begin sets it */
};

/* Replaces the shard's file by one that says "unfinished", lest the last run's stand in for it. */
int shards_begin(struct shard_file *file, struct error *err);
int shards_save(const struct shard_file *file, const struct sweep_result *result,
                struct error *err);
/* For a sweep that does not get as far as knowing its shard: no merge takes the files that are
 * there, until another has begun. */
void shards_note_failed_start(const char *directory);

/* Adds the files in the directory, and in its subdirectories, unless `paths` has them. */
void shards_find(const char *directory, struct strings *paths);
/* ERROR_INPUT unless they are all the shards of one run, each once. With `partial` some may be
 * missing or unfinished, and the result then counts as stopped. */
int shards_merge(const struct strings *paths, bool partial, struct sweep_result *result,
                 struct error *err);
