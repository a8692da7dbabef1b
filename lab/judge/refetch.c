#include "lab/judge/refetch.h"

#include "base/numbers.h"

#include <math.h>

/* One fetch of the bytes in question. */
struct visit {
    int64_t lines;
    size_t others; /* how many fetches of anything else came before it */
};

struct visits {
    struct visit *items;
    size_t count;
    size_t later; /* the index of the first after the one that was struck */
};

static void visits_free(struct visits *visits)
{
    free(visits->items);
}

static bool overlap(struct byte_span first, struct byte_span second)
{
    return greater(first.from, second.from) < lesser(first.to, second.to);
}

/* A file of the same name is a copy if the other run has no such path: a mirror, or a cache in a
 * temporary folder. */
static struct visits find_visits(const struct fetching *run, const struct fetching *other,
                                 const struct fetch *struck, struct byte_span bytes)
{
    struct visits visits = {0};
    for (size_t i = 0; i < run->count; i++) {
        const struct fetch *each = &run->items[i];
        if (each->name != struck->name || !overlap(each->asked, bytes) ||
            (each->path != struck->path && fetching_has_path(other, each->path)))
            continue;
        visits.items = xgrow(visits.items, visits.count, sizeof *visits.items);
        visits.items[visits.count] = (struct visit){each->lines, i - visits.count};
        visits.count++;
        visits.later = each == struck ? visits.count : visits.later;
    }
    return visits;
}

/* Loaders read ahead, by more in one run than in the next. So a control that was cut short speaks
 * only for the first half of its run. */
static bool is_within_reach(const struct fetching *control, int64_t lines)
{
    return !control->is_cut || lines < control->lines / 2;
}

/* Runs that end at different places cannot be compared by their totals. But one fetch more puts all
 * that follow a turn ahead: each comes when the control made the one before. Reading ahead moves a
 * fetch by less, and does not change its place among the others. */
static bool is_a_turn_ahead(const struct visits *own, const struct visits *due, size_t turn,
                            const struct fetching *control)
{
    if (turn >= due->count)
        return true;
    const struct visit *made = &own->items[turn], *awaited = &due->items[turn];
    double gap = (double)awaited->lines - (double)awaited[-1].lines;
    double usual_gap = (double)control->lines / (double)(due->count + 1);
    return 2 * ((double)awaited->lines - (double)made->lines) > fmax(gap, usual_gap) &&
           (made->others < awaited->others || control->count == due->count);
}

static bool fetches_again(const struct fetching *trial, const struct fetching *control,
                          const struct fetch *struck)
{
    /* The turns of one byte are far apart, and a download that resumes has the last. */
    bool are_whole = !trial->is_cut && !control->is_cut;
    struct byte_span bytes = struck->spoiled;
    bytes.from = are_whole || bytes.from >= bytes.to ? bytes.from : bytes.to - 1;
    CLEANUP(visits_free) struct visits own = find_visits(trial, control, struck, bytes);
    CLEANUP(visits_free) struct visits due = find_visits(control, trial, struck, bytes);
    if (are_whole)
        return own.later < own.count && own.count > due.count;
    for (size_t turn = own.later; turn > 0 && turn < own.count; turn++) {
        if (is_within_reach(control, own.items[turn].lines) &&
            is_a_turn_ahead(&own, &due, turn, control))
            return true;
    }
    return false;
}

/* Not for files, of which a program may read any for other reasons. */
static bool turns_elsewhere(const struct fetching *trial, const struct fetching *control,
                            const struct fetch *struck)
{
    for (const struct fetch *each = struck + 1; each < trial->items + trial->count; each++) {
        if (struck->is_request && each->is_request && is_within_reach(control, each->lines) &&
            !fetching_has_path(control, each->path))
            return true;
    }
    return false;
}

bool refetch_is_shown(const struct fetching *trial, const struct fetching *control,
                      const struct fetch *struck)
{
    return control->count &&
           (fetches_again(trial, control, struck) || turns_elsewhere(trial, control, struck));
}

bool refetch_is_possible(const struct fetching *trial, const struct fetch *struck)
{
    CLEANUP(visits_free)
    struct visits own = find_visits(trial, &(struct fetching){0}, struck, struck->spoiled);
    return own.later < own.count;
}
