/* Whether a subject could have known of the files that damage deleted. A loader that lists a folder
 * cannot, and need not declare them; one that reads their names from a list must. */
#pragma once

#include "faults/data/damage.h"
#include "lab/spec/spec.h"

/* Starts as {0}. */
struct deletions {
    struct strings excused; /* the IDs that may be missing without a skip */
    char *doubtful_list;    /* it names a deleted file, and the subject may or may not read it */
};

#define AUTO_DELETIONS CLEANUP(deletions_free)

void deletions_survey(const struct spec *spec, const struct damage_list *damage,
                      struct deletions *deletions);
void deletions_free(struct deletions *deletions);
