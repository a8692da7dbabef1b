#include "faults/data/recipe.h"

#include <stddef.h>
#include <sys/param.h>

enum {
    SHARDS_OF_ROWS = 4,
    PHOTOS_IN_A_SHARD = 1000,
};

const char *const dataset_format_names[] = {"folder",     "recordio", "webdataset", "list",
                                            "jsonl",      "jsonl-gz", "parquet",    "arrow",
                                            "arrow-file", "tfrecord", NULL};

bool dataset_has_rows(enum dataset_format format)
{
    return format >= DATASET_JSONL;
}

bool dataset_needs_pyarrow(enum dataset_format format)
{
    return format == DATASET_PARQUET || format == DATASET_ARROW || format == DATASET_ARROW_FILE;
}

static bool has_even_shards(const struct dataset_recipe *recipe)
{
    return recipe->shards > 0 || dataset_has_rows(recipe->format);
}

int64_t dataset_count_shards(const struct dataset_recipe *recipe)
{
    if (!has_even_shards(recipe))
        return howmany(recipe->count, PHOTOS_IN_A_SHARD);
    return MIN(recipe->count, recipe->shards > 0 ? recipe->shards : SHARDS_OF_ROWS);
}

int64_t dataset_shard_start(const struct dataset_recipe *recipe, int64_t shard)
{
    return has_even_shards(recipe) ? shard * recipe->count / dataset_count_shards(recipe)
                                   : shard * PHOTOS_IN_A_SHARD;
}
