#include "lab/judge/late_checksum.h"

#include <fnmatch.h>

static bool is_checked_at_its_end(const char *path)
{
    return fnmatch("*.@(gz|tgz|zip|npz)", path, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

/* One of the files that were spoiled, if nothing else was done to the trial; else NULL. */
static const char *find_spoiled(const struct launch_result *trial, const struct spec *spec)
{
    AUTO_FAULTS struct faults faults = spec_faults(spec);
    for (size_t i = 0; i < faults.count; i++) {
        if (faults.items[i].point != POINT_HTTP || faults.items[i].action != ACTION_FLIP)
            return NULL;
    }
    const char *spoiled = NULL;
    const struct requests *requests = &trial->history.requests;
    for (size_t i = 0; i < requests->count; i++) {
        if (requests->items[i].fault >= 0 &&
            !is_checked_at_its_end(spoiled = requests->items[i].path))
            return NULL;
    }
    for (size_t i = 0; i < trial->damage.count; i++) {
        const struct damaged_file *file = &trial->damage.files[i];
        if (file->bytes_after != file->bytes_before || !is_checked_at_its_end(spoiled = file->path))
            return NULL;
    }
    return spoiled;
}

void late_checksum_weigh(const struct launch_result *trial, const struct spec *spec,
                         struct record *record)
{
    const char *spoiled = find_spoiled(trial, spec);
    if (!spoiled || !(record->samples.wrong || record->samples.extra) || record->samples.lost ||
        !record_count_findings(record, OUTCOME_CORRUPT) ||
        !record_count_findings(record, OUTCOME_ERROR) ||
        record_count_findings(record, OUTCOME_LEAK))
        return;
    record_add_finding(
        record, OUTCOME_UNSUPPORTED,
        "it stopped with an error, but only after it had delivered spoiled samples of "
        "%s, whose checksum comes last: to rule that out, read each file to its end "
        "before you use any of it",
        spoiled);
    record->skip_kind = SKIP_ADVICE;
}
