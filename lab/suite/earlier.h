/* Records that an earlier suite left in the output directory. */
#pragma once

#include "base/json.h"

/* What marks a record as one of this suite: the same in every shard, and after --resume. */
struct suite_identity {
    const char *out;
    const char *plan;
    /* Tells this run of the plan from an earlier one, whose records must not stand in for a shard
     * that is missing. If it is NULL, both functions set it to the number of times that this shard
     * has been started here. The caller frees it. */
    char *run;
    const json_t *names; /* an object whose keys are the names of this shard's trials */
};

/* For --resume: adds this shard's finished records to the object `finished`, by name. */
int earlier_resume(struct suite_identity *suite, json_t *finished, struct error *err);
/* For a new start: moves them, and those of any other suite, to OUT/previous/records. Records of
 * other shards and of other commands stay. */
int earlier_set_aside(struct suite_identity *suite, struct error *err);
