/* Progress of a long job on stderr: a bar on a terminal, an occasional line elsewhere. */
#pragma once

#include "base/units.h"

#include <stdbool.h>

struct progress {
    const char *label;
    int64_t total, next_draw;
    bool terminal, drawn;
};

struct progress progress_start(const char *label, int64_t total);
/* Cheap enough to call for every item. `detail` may be NULL. */
void progress_update(struct progress *progress, int64_t done, const char *detail);
/* Takes the bar off the screen: call it before other output, and at the end. */
void progress_clear(struct progress *progress);
/* "about 3 min left": no finer than an estimate deserves. */
struct short_text progress_time_left(int64_t duration);
