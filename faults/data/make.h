/* Seeded datasets of photo-like JPEGs or of text, so that no test has to download one. */
#pragma once

#include "faults/data/recipe.h"

struct dataset_recipe dataset_recipe_defaults(void);
/* "500x375", or "256" for a square. */
int dataset_parse_size(const char *text, struct dataset_recipe *recipe, struct error *err);
/* The directory must be empty or absent (else ERROR_INPUT), and is so again after a failure.
 * Returns the total size of the JPEGs or texts, or -1. */
int64_t dataset_make(const char *directory, const struct dataset_recipe *recipe, struct error *err);
/* What to give a loader: the directory, or the .rec or .lst file in it. The caller frees it. */
char *dataset_entry_path(const char *directory, enum dataset_format format);
