/* The records of several runs, or of the shards of one suite, as one set. */
#pragma once

#include "reports/record.h"

/* Each directory holds records/, or has subdirectories that do. Having none is an error. */
int merge_load(struct records *records, const struct strings *directories, bool partial,
               struct error *err);
/* ERROR_INPUT, naming the shard, if a run of a suite among the records lacks any of its trials. */
int merge_check_complete(const struct records *records, struct error *err);
