/* Findings on whether the trial was what its spec asks for. */
#include "lab/judge/findings.h"
#include "lab/judge/undetectable.h"
#include "lab/judge/unused.h"

#include <inttypes.h>

bool damage_was_met(const struct damage_list *damage)
{
    for (size_t i = 0; i < damage->count; i++) {
        if (damage->files[i].was_asked_for)
            return true;
    }
    return false;
}

bool damage_hides_files(const struct damage_list *damage)
{
    bool any_deleted = false;
    for (size_t i = 0; i < damage->count; i++) {
        if (damage->files[i].deleted && damage->files[i].was_asked_for)
            return false;
        any_deleted |= damage->files[i].deleted;
    }
    return any_deleted;
}

/* What its control skips too says nothing of the fault. */
static bool has_own_skips(const struct evidence *evidence)
{
    return evidence->trial.account.skipped > evidence->controls[CONTROL_FIRST].account.skipped;
}

/* It finished or was cut short, and all that it delivered is as if nothing had happened. */
static bool shows_no_harm(const struct evidence *evidence, const struct record *record)
{
    const struct account *account = &evidence->trial.account;
    return !has_own_skips(evidence) && account->delivered && !record->samples.lost &&
           !record->samples.wrong && (account->succeeded || account->judged_lines);
}

static void weigh_unused_damage(const struct damage_list *damage, struct record *record)
{
    const struct damaged_file *file = unused_damage(damage);
    if (file && record->checked != CHECKED_DIGESTS)
        record_add_finding(
            record, OUTCOME_NOT_FIRED,
            "it opened %s, but its samples could not be compared in full, so nothing "
            "shows whether one came from the spoiled bytes",
            file->path);
    else if (file && has_checksum_at_end(file->path))
        record_add_finding(record, OUTCOME_NOT_FIRED,
                           "it read %s, whose checksum is wrong, and went on. No sample came from "
                           "the spoiled bytes, but one could: see whether it catches the error, or "
                           "stops reading before the checksum",
                           file->path);
    else if (file)
        record_add_finding(
            record, OUTCOME_NOT_FIRED,
            "it opened %s, but no sample came from the spoiled bytes: strike another "
            "place with at=",
            file->path);
}

/* A skip shows that the damage arrived, even if the subject went by the file's size alone. */
static void weigh_damage(const struct evidence *evidence, struct record *record)
{
    const struct execution *trial = &evidence->trial;
    const struct damage_list *damage = &trial->launch.damage;
    bool was_opened = false, was_delivered = false;
    for (size_t i = 0; i < damage->count; i++) {
        const struct damaged_file *file = &damage->files[i];
        was_opened |= file->was_opened;
        was_delivered |= file->was_opened && file->opened_at_line < trial->account.settled_lines;
    }
    if (damage_hides_files(damage))
        record_add_finding(
            record, OUTCOME_NOT_FIRED,
            "it never asked for a deleted file, as a loader that lists a folder does "
            "not; --fault open:unlink removes a file after the listing");
    else if (!damage->count || (has_own_skips(evidence) && damage_was_met(damage)))
        return;
    else if (!was_opened)
        record_add_finding(record, OUTCOME_NOT_FIRED, "it never read a damaged file");
    else if (!was_delivered && (trial->account.succeeded || trial->account.judged_lines))
        record_add_finding(record, OUTCOME_NOT_FIRED,
                           "it read a damaged file, but stopped before the end of an epoch, so "
                           "that sample may never have come: give it less data, or more batches");
    else if (record->checked >= CHECKED_IDS && shows_no_harm(evidence, record))
        weigh_unused_damage(damage, record);
}

/* A request that this fault failed, and that was not made good; or NULL. */
static const struct request_entry *find_open_failure(const struct requests *requests, size_t fault)
{
    for (const struct request_entry *each = requests->items;
         each < requests->items + requests->count; each++) {
        if (each->fault == (int64_t)fault && each->retries >= 0 && !each->recovered)
            return each;
    }
    return NULL;
}

/* An epoch that the trial has finished settles a fault. But one that is short of a failed request's
 * data shows only beside a whole epoch of the control's. */
static bool is_cut_too_soon(const struct evidence *evidence, const struct fault_total *fault,
                            bool has_open_failure)
{
    const struct execution *trial = &evidence->trial, *control = &evidence->controls[0];
    bool is_settled = fault->first_line < trial->account.settled_lines;
    if (has_open_failure && trial->launch.history.reached_stop)
        return !is_settled || (control->ran && !control->account.settled_lines);
    return fault->is_recent && !is_settled;
}

/* The path of a request that this fault struck; else what stands for one. */
static const char *name_struck(const struct requests *requests, size_t fault)
{
    for (size_t i = 0; i < requests->count; i++) {
        if (requests->items[i].fault == (int64_t)fault)
            return requests->items[i].path;
    }
    return "a file";
}

/* False if it takes the second control, which goes further. */
static bool weigh_use(const struct evidence *evidence, const struct fault *fault, size_t index,
                      struct record *record)
{
    enum use use = use_of_spoiled(evidence, fault, index);
    const char *spec = record->faults.items[index].spec;
    const char *path = name_struck(&evidence->trial.launch.history.requests, index);
    if (use == USE_UNKNOWN && !evidence->controls[CONTROL_SECOND].ran)
        return false;
    if (use == USE_UNKNOWN)
        record_add_finding(
            record, OUTCOME_NOT_FIRED,
            "the fault %s struck bytes of %s, and nothing shows that it had any use "
            "for them before it was stopped: give it more batches, or strike earlier",
            spec, path);
    else if (use == USE_NONE)
        record_add_finding(record, OUTCOME_NOT_FIRED,
                           "the fault %s struck bytes of %s that it had no use for: it did not "
                           "fetch them anew, yet its samples are right. Strike more %s, as with "
                           "when=N+, or another place",
                           spec, path, fault->point == POINT_HTTP ? "requests" : "reads");
    return true;
}

static bool weigh_faults(const struct evidence *evidence, struct record *record)
{
    const struct spec *spec = evidence->spec;
    const struct execution *trial = &evidence->trial;
    const struct history *history = &trial->launch.history;
    AUTO_FAULTS struct faults faults = spec_faults(spec);
    bool shows_nothing =
        shows_no_harm(evidence, record) && (!history->restart_count || spec_spoils(spec));
    for (size_t i = 0; i < record->faults.count; i++) {
        const struct record_fault *fault = &record->faults.items[i];
        const struct request_entry *open = find_open_failure(&history->requests, i);
        if (!fault->fired)
            record_add_finding(record, OUTCOME_NOT_FIRED,
                               "the fault %s never fired (matching calls: %" PRId64 ")",
                               fault->spec, fault->calls);
        else if (shows_nothing && open && faults.items[i].action == ACTION_REPLACE &&
                 open->status == 206 && history->ending != END_STOP_AFTER)
            record_add_finding(record, OUTCOME_NOT_FIRED,
                               "it took a range from another version of %s and did not notice, but "
                               "no sample came from the bytes that differ: strike another range",
                               open->path);
        else if (shows_nothing && is_cut_too_soon(evidence, &history->faults[i], open))
            record_add_finding(
                record, OUTCOME_NOT_FIRED,
                "the fault %s fired, but it stopped before what that struck was sure "
                "to come: give it less data, or more batches",
                fault->spec);
        else if (shows_nothing && !weigh_use(evidence, &faults.items[i], i, record))
            return false;
    }
    return true;
}

bool findings_of_plan(const struct evidence *evidence, struct record *record)
{
    const struct launch_result *trial = &evidence->trial.launch;
    const struct launch_result *control = &evidence->controls[0].launch;
    /* Without a sandbox the trial finds it there already, and so cannot leave that name anew. */
    if (trial->backend == BACKEND_NONE && control->history.ending == END_EXIT &&
        control->history.leaked_shm.count && !trial->history.leaked_shm.count)
        record_add_finding(record, OUTCOME_LEAK,
                           "its control left shared memory behind, where the trial then found it: "
                           "%s",
                           control->history.leaked_shm.items[0]);
    weigh_damage(evidence, record);
    if (!weigh_faults(evidence, record))
        return false;
    for (size_t i = 0; i < evidence->trial.aims.count; i++)
        record_add_finding(record, NO_OUTCOME, "%s", evidence->trial.aims.items[i]);
    return true;
}

void findings_of_optional_faults(const struct spec *spec, struct record *record)
{
    for (int outcome = OUTCOME_UNSUPPORTED; outcome <= OUTCOME_KILLED; outcome++) {
        if (record_count_findings(record, outcome))
            return;
    }
    for (size_t i = 0; spec->expect.may_not_apply && i < record->faults.count; i++) {
        if (record->faults.items[i].fired)
            continue;
        record_add_finding(record, OUTCOME_UNSUPPORTED, "it does nothing that %s could strike",
                           record->faults.items[i].spec);
        record->skip_kind = SKIP_INAPPLICABLE;
        return;
    }
}
