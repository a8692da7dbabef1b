/* What a report says once about each subject: what the suite found out about it, and which
 * scenarios do not apply to it. */
#pragma once

#include "reports/board.h"

struct subject_notes {
    const char *name;
    struct strings found;
    /* The reason for each scenario that applies at no size; sorted, for render_count_alike. */
    struct strings inapplicable;
};

/* It points into the board. */
struct subjects {
    struct subject_notes *items;
    size_t count;
};

#define AUTO_SUBJECTS CLEANUP(subjects_free)

struct subjects subjects_find(const struct board *board);
void subjects_free(struct subjects *subjects);

/* The caller frees these. */
NEVER_NULL char *subject_found_heading(const struct subject_notes *subject);
/* "23 scenarios do not apply to command" */
NEVER_NULL char *subject_inapplicable_line(const struct subject_notes *subject);
