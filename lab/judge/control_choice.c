#include "lab/judge/control_choice.h"

#include "lab/judge/findings.h"
#include "lab/judge/shortfall.h"

#include <inttypes.h>

/* Whether a second try could succeed where this fault has struck. */
static bool passes(const struct fault *fault)
{
    if (fault->action == ACTION_UNLINK || fault->action == ACTION_TRUNCATE)
        return false;
    return fault->last < INT64_MAX || fault->step > 1 || fault->probability < 1 || fault->duration;
}

static bool has_met_passing_fault(const struct evidence *evidence)
{
    const struct history *history = &evidence->trial.launch.history;
    AUTO_FAULTS struct faults faults = spec_faults(evidence->spec);
    for (size_t i = 0; i < faults.count && i < history->fault_count; i++) {
        if (history->faults[i].count && passes(&faults.items[i]))
            return true;
    }
    return false;
}

/* `control` may be NULL. Only the first control has others that can stand by it. */
static int check_against(const struct evidence *evidence, const struct execution *control,
                         struct sample_check *check, struct error *err)
{
    const struct execution *controls = evidence->controls;
    bool is_first = control == controls || !control;
    struct check_request request = {
        .trial = &evidence->trial.account,
        .control = control ? &control->account : NULL,
        .second_control = is_first && controls[1].ran ? &controls[1].account : NULL,
        .reseeded = controls[CONTROL_RESEEDED].ran ? &controls[CONTROL_RESEEDED].account : NULL,
        .is_other_program = evidence->spec->control_command.count,
        .met_passing_fault = has_met_passing_fault(evidence),
        .unique = evidence->spec->unique,
        .samples = evidence->spec->samples,
        .directory = evidence->trial.directory,
    };
    return samples_check(&request, check, err);
}

/* For a script that has said why its dataset is shorter. */
static int check_shortened(const struct evidence *evidence, struct shortfall shortfall,
                           struct sample_check *check, struct record *record, struct error *err)
{
    const struct execution *reduced = &evidence->reduced, *trial = &evidence->trial;
    if (shortfall.names_files && !reduced->ran)
        return WANTS_REDUCED;
    if ((reduced->account.succeeded || reduced->account.judged_lines) &&
        have_equal_lengths(&reduced->account, &trial->account)) {
        if (check_against(evidence, reduced, check, err) < 0)
            return -1;
        if (!check->wants_second_control) {
            record_add_finding(record, OUTCOME_SKIPPED,
                               "it left what was damaged out of its dataset, and named it; its "
                               "samples match those of a run without it");
            return JUDGED;
        }
        sample_check_free(check);
    }
    if (trial->account.succeeded || trial->account.judged_lines)
        record_add_finding(record, OUTCOME_INCONCLUSIVE,
                           "it told of a bad file and kept %" PRId64 " of its %" PRId64
                           " samples, whose indices have "
                           "shifted: only a loader that keeps its indices can be compared",
                           shortfall.length, shortfall.due);
    return check_against(evidence, NULL, check, err);
}

/* Runs that are right together have their control's epochs, so --unique looks at those. */
static int check_restarted(const struct evidence *evidence, struct sample_check *check,
                           struct record *record, struct error *err)
{
    const struct execution *reseeded = &evidence->controls[CONTROL_RESEEDED];
    struct check_request request = {.trial = &evidence->controls[0].account,
                                    .reseeded = reseeded->ran ? &reseeded->account : NULL,
                                    .unique = evidence->spec->unique,
                                    .samples = evidence->spec->samples,
                                    .directory = evidence->trial.directory};
    if (samples_check(&request, check, err) < 0)
        return -1;
    int judgement = restart_check(evidence, &check->restart, record);
    check->census = &evidence->trial.account;
    check->checked = check->restart.checked;
    check->total.matched = check->restart.matched;
    check->total.unchecked = check->restart.unchecked;
    return judgement;
}

int control_choice_check(const struct evidence *evidence, struct sample_check *check,
                         struct record *record, struct error *err)
{
    const struct execution *control = &evidence->controls[0];
    if (!control->ran || damage_hides_files(&evidence->trial.launch.damage))
        return check_against(evidence, NULL, check, err);
    if (evidence->trial.launch.history.restart_count)
        return check_restarted(evidence, check, record, err);
    struct shortfall shortfall = shortfall_of(evidence);
    if (shortfall.names_files || shortfall.names_error)
        return check_shortened(evidence, shortfall, check, record, err);
    if (check_against(evidence, control, check, err) < 0)
        return -1;
    if (shortfall.due && tally_has_discrepancy(&check->total))
        record_add_finding(record, OUTCOME_CORRUPT,
                           "its dataset has only %" PRId64 " of the control's %" PRId64
                           " samples, and it did not say why",
                           shortfall.length, shortfall.due);
    return JUDGED;
}
