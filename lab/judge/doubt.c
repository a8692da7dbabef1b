#include "lab/judge/doubt.h"

#include <inttypes.h>

/* Each doubt says what would settle it. */

static char *of_delivered(const struct sample_check *check)
{
    if (check->restart.doubt)
        return xstrdup(check->restart.doubt);
    if (check->unrepeatable)
        return xformat(DOUBT_UNREPEATABLE ": %s. %s", check->unrepeatable,
                       account_find_note(check->census, "loader")
                           ? "Look for a race, a clock, or randomness that is not "
                             "Python's, NumPy's or PyTorch's"
                           : "Look for a race, or seed it");
    if (check->shifted)
        return xformat("%s, which one draw more or less would explain: seed each sample by its ID, "
                       "or turn the augmentation off",
                       check->shifted);
    if (check->total.is_put_off && check->total.overdue)
        return xformat("%" PRId64 " samples were due after the fault and did not come. They are "
                       "lost, unless it has put off a second try: let it finish its epoch, with "
                       "less data or a later --stop-after",
                       check->total.overdue);
    if (check->total.unverified)
        return xformat("%" PRId64 " of its samples could not be verified, since the control never "
                       "got to them: let it finish its epochs, or fix their order",
                       check->total.unverified);
    if (check->uniqueness.equal_unnamed)
        return xformat("%" PRId64 " samples without an ID equal others of their epoch, and may be "
                       "repeats: give them IDs",
                       check->uniqueness.equal_unnamed);
    if (check->uniqueness.maybe_passes)
        return xformat("%" PRId64 " samples came again in an epoch that had no end, and may be "
                       "repeats or its next pass: say with --samples how many a pass has",
                       check->uniqueness.maybe_passes);
    if (check->uniqueness.blurred)
        return xformat("%" PRId64 " samples came again in an epoch that had no end, and its "
                       "workers or ranks blur where a pass ends: give it more data or fewer passes",
                       check->uniqueness.blurred);
    if (check->uniqueness.same_index)
        return xformat("%" PRId64 " indices came on two ranks with other contents, and may be "
                       "repeats: give each rank a Subset of one dataset, or a sampler",
                       check->uniqueness.same_index);
    if (check->digests_vary)
        return xstrdup("its samples have no IDs and differ from run to run, so a repeat would not "
                       "show: give them IDs, or turn the augmentation off");
    return NULL;
}

/* The suite can still tell a subject with no ledger whether it hangs, crashes or leaks. */
static bool may_go_unchecked(const struct spec *spec)
{
    AUTO_FAULTS struct faults faults = spec_faults(spec);
    for (size_t i = 0; i < faults.count; i++) {
        if (faults.items[i].action != ACTION_DELAY)
            return false;
    }
    return spec->expect.may_lack_ledger && spec->watch != WATCH_TORCH && !spec->damage.count;
}

/* Unless its samples were compared, finishing is also what silent corruption looks like. */
static char *of_finishing(const struct spec *spec, const struct sample_check *check)
{
    const struct account *census = check->census;
    if (census->is_blank && may_go_unchecked(spec))
        return NULL;
    if ((spec->check || spec->unique || spec->damage.count) && !census->delivered &&
        !census->skipped)
        return xstrdup(census->lines ? "it delivered no sample, so nothing was compared"
                                     : "it takes a ledger to know whether its samples were right: "
                                       "wrap its loader in loaderlab.watch(), or write one");
    if (spec->damage.count && !spec->check)
        return xstrdup("only --check can show that the damage did not reach its samples");
    if (spec->check && check->checked == CHECKED_NOTHING)
        return xstrdup("none of its samples was compared with the control's");
    if (check->total.overdue)
        return xformat("%" PRId64 " samples were due and did not come, but its order is not fixed: "
                       "let it finish its epochs",
                       check->total.overdue);
    if (check->total.forgone)
        return xformat("it stopped %" PRId64 " samples short of the control, and gave no error",
                       check->total.forgone);
    return NULL;
}

static char *of_leftovers(const struct history *history)
{
    const struct strings *left =
        history->leaked_shm.count ? &history->leaked_shm : &history->leaked_processes;
    if (history->ending != END_STOP_AFTER || left->count == 0)
        return NULL;
    return xformat("when --stop-after ended it as Ctrl-C would, it left %.200s behind: only a run "
                   "to its end can show whether that is a leak",
                   left->items[0]);
}

static char *of_cuda(const struct evidence *evidence)
{
    if (!spec_traces_cuda(evidence->spec) || evidence->trace.initialisations.count)
        return NULL;
    return xstrdup(evidence->trace.loaded
                       ? "it never initialised CUDA, so nothing was put to the test"
                       : "CUDA could not be traced, as in a statically linked program");
}

static char *of_error(const struct spec *spec, const struct record *record)
{
    const char *cause = spec->expect.error_cause;
    return record->outcome == OUTCOME_ERROR && cause && strcmp(record_cause(record), cause) != 0
               ? xformat("the command failed, but not of %s", cause)
               : NULL;
}

void doubt_weigh(const struct evidence *evidence, const struct sample_check *check,
                 struct record *record)
{
    /* A graver outcome is evidence of itself. */
    if (record->outcome < OUTCOME_KILLED)
        return;
    char *doubt = of_error(evidence->spec, record);
    doubt = doubt ? doubt : of_delivered(check);
    if (outcome_is_finished(record->outcome)) {
        doubt = doubt ? doubt : of_cuda(evidence);
        doubt = doubt ? doubt : of_finishing(evidence->spec, check);
        doubt = doubt ? doubt : of_leftovers(&evidence->trial.launch.history);
    }
    record->doubt = doubt;
}
