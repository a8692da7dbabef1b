/* Seeded rows of text, in shards: JSONL, TFRecord, and through pyarrow Parquet and Arrow. */
#pragma once

#include "faults/data/recipe.h"

/* Returns the total length of the texts, or -1, and then it has removed what it wrote. */
int64_t rows_write(const char *directory, const struct dataset_recipe *recipe, struct error *err);
