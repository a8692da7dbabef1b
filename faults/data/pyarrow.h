/* Parquet and Arrow are written by their own library, through helpers/convert_shards.py. */
#pragma once

#include "base/error.h"
#include "faults/data/recipe.h"

/* Replaces the directory's JSONL shards with those of the recipe's format. ERROR_UNSUPPORTED if the
 * recipe's Python has no pyarrow that will do. */
int pyarrow_convert(const char *directory, const struct dataset_recipe *recipe, struct error *err);
