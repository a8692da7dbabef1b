#include "lab/run/aim.h"

#include "base/numbers.h"
#include "lab/run/execution.h"

#include <inttypes.h>

/* A control will not do: it counts nothing, and trials with other faults share it. */
static int count_calls(const struct spec *spec, struct place *place, struct execution *count,
                       struct error *err)
{
    AUTO_STRINGS struct strings counters = {0};
    for (size_t i = 0; i < spec->faults.count; i++)
        strings_adopt(&counters, fault_with_when(spec->faults.items[i], WHEN_NEVER));
    struct spec sound = *spec;
    sound.faults = counters;
    sound.damage = (struct strings){0};
    sound.sandbox.limits = (struct limits){0};
    sound.quiet = true;
    return execution_run(&sound, &(struct purpose){0}, place, count, err);
}

static char *aim(const char *spec, const struct fault *fault, int64_t first)
{
    AUTO_FREE char *when = fault->last == fault->first
                               ? xformat("%" PRId64, first)
                               : xformat("%" PRId64 "+%" PRId64, first, fault->step);
    return fault_with_when(spec, when);
}

int aim_faults(const struct spec *spec, struct place *place, struct strings *aimed,
               struct strings *remarks, struct error *err)
{
    AUTO_FAULTS struct faults faults = spec_faults(spec);
    CLEANUP(execution_free) struct execution count = {0};
    const struct history *history = &count.launch.history;
    for (size_t i = 0; i < faults.count; i++) {
        if (!faults.items[i].is_percent) {
            strings_add(aimed, spec->faults.items[i]);
            continue;
        }
        if (!count.ran && count_calls(spec, place, &count, err) < 0)
            return -1;
        int64_t calls = i < history->fault_count ? history->faults[i].calls : 0;
        int64_t first = greater((calls * faults.items[i].first + 99) / 100, 1);
        bool is_whole = count.account.succeeded || history->ending == END_STOP_AFTER;
        strings_adopt(aimed, aim(spec->faults.items[i], &faults.items[i], first));
        strings_adopt(remarks, xformat("the fault %s was aimed at call %" PRId64 " of the %" PRId64
                                       " in a run with no fault%s",
                                       spec->faults.items[i], first, calls,
                                       is_whole ? "" : ", which itself failed or did not finish"));
    }
    return 0;
}
