#include "faults/agent/kept.h"

#include "base/alloc.h"

#include <string.h>
#include <sys/stat.h>

static struct stat *at_start;

void kept_note(const struct plan *plan)
{
    at_start = xcalloc(plan->kept.count + 1, sizeof *at_start);
    for (size_t i = 0; i < plan->kept.count; i++)
        stat(plan->kept.items[i], &at_start[i]);
}

int kept_check(const struct plan *plan, struct error *err)
{
    size_t prefix = plan->mirror.count ? strlen(plan->mirror.items[0]) : 0;
    for (size_t i = 0; i < plan->kept.count; i++) {
        struct stat now;
        if (at_start[i].st_ino && stat(plan->kept.items[i], &now) == 0 &&
            (now.st_dev != at_start[i].st_dev || now.st_ino != at_start[i].st_ino))
            return error_set(
                err, ERROR_INPUT,
                "the command moved %s away and made it anew, so what it wrote there "
                "was not kept: give --writable a directory above the one that it moves",
                plan->kept.items[i] + prefix);
    }
    return 0;
}
