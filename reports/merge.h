/* The records of several runs, or of the shards of one suite, as one set. */
#pragma once

#include "base/json.h"

/* Each directory holds records/, or has subdirectories that do. Having none is an error. */
json_t *merge_load(const struct strings *directories, struct error *err);
/* ERROR_INPUT, naming the shard, if a run of a suite among the records lacks any of its trials. */
int merge_check_complete(const json_t *records, struct error *err);
