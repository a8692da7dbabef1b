#include "lab/judge/samples.h"

#include "lab/judge/unique.h"

#include <inttypes.h>

enum {
    /* Two controls that share fewer samples than this have not shown that digests repeat. */
    CONVINCING_MATCHES = 16,
    /* A shifted random stream changes at least one in this many of the samples after it. */
    SHIFT_SPARSITY = 16,
};

static const enum checked checked_at[] = {[DEPTH_DIGESTS] = CHECKED_DIGESTS,
                                          [DEPTH_IDS] = CHECKED_IDS,
                                          [DEPTH_COUNTS] = CHECKED_COUNTS,
                                          [DEPTH_NOTHING] = CHECKED_NOTHING};

static bool any_discrepancy(const struct comparison *comparison)
{
    for (int stream = 0; stream < comparison->names.count; stream++) {
        if (tally_has_discrepancy(&comparison->tallies[stream]))
            return true;
    }
    return false;
}

/* Marks each stream that the second run does not repeat at its present depth. */
static int find_unrepeatable(struct comparison *comparison, const struct account *first,
                             const struct account *second, bool *unrepeatable, struct error *err)
{
    if (compare_ledgers(comparison, first, second, err) < 0)
        return -1;
    for (int stream = 0; stream < comparison->names.count; stream++) {
        const struct tally *tally = &comparison->tallies[stream];
        unrepeatable[stream] |=
            tally_has_discrepancy(tally) || (comparison->depths[stream] == DEPTH_DIGESTS &&
                                             tally->strays && tally->matched < CONVINCING_MATCHES);
    }
    return 0;
}

/* Lowers each stream's depth until two controls agree. Returns whether it lowered any, or -1. */
static int settle_depths(struct comparison *comparison, const struct account *first,
                         const struct account *second, struct error *err)
{
    bool lowered_any = false;
    for (bool lowered = true; lowered; lowered_any |= lowered) {
        bool unrepeatable[LEDGER_STREAMS_MAX] = {0};
        if (find_unrepeatable(comparison, first, second, unrepeatable, err) < 0 ||
            (!first->succeeded &&
             find_unrepeatable(comparison, second, first, unrepeatable, err) < 0))
            return -1;
        lowered = false;
        for (int stream = 0; stream < comparison->names.count; stream++) {
            comparison->depths[stream] += unrepeatable[stream];
            lowered |= unrepeatable[stream];
        }
    }
    return lowered_any;
}

struct swap_search {
    const struct comparison *comparison;
    size_t found;
};

static void look_for_swap(void *context, const struct ledger_line *line, struct entry *entry)
{
    struct swap_search *search = context;
    search->found +=
        line->verb == LEDGER_SAMPLE &&
        bsearch(&entry->digest, search->comparison->wrong_digests,
                search->comparison->wrong_digest_count, sizeof(uint64_t), compare_hashes);
}

/* Whether wrong samples are other samples of the control, which no random stream explains. */
static bool has_swaps(struct comparison *comparison, const struct account *control)
{
    struct swap_search search = {comparison, 0};
    qsort(comparison->wrong_digests, comparison->wrong_digest_count, sizeof(uint64_t),
          compare_hashes);
    account_visit(control, &comparison->names,
                  &(struct account_visitor){look_for_swap, NULL, &search});
    return search.found > 0;
}

/* A loader that draws augmentation from one stream draws less for a sample that it skips, and so
 * differently for those after it: many of them, and more than the faults could explain. */
static bool looks_shifted(const struct tally *tally, int64_t faults_met)
{
    int64_t wrong = tally->found[SAMPLE_WRONG].count, after = tally->samples_after_skip;
    return wrong > 0 && tally->first_skip != NO_OFFSET &&
           tally->found[SAMPLE_WRONG].first_offset > tally->first_skip && wrong > faults_met &&
           (wrong == after || (wrong > 1 && wrong * SHIFT_SPARSITY >= after));
}

static bool allow_for_shifts(const struct check_request *request, struct comparison *comparison)
{
    /* Each fault can strike anew in every epoch, and each skip has used one up. */
    int64_t epochs = request->trial->epochs > 1 ? request->trial->epochs : 1;
    int64_t faults_met = request->faults_met * epochs - request->trial->skipped;
    bool shifted = false;
    for (int stream = 0; stream < comparison->names.count; stream++)
        shifted |= looks_shifted(&comparison->tallies[stream], faults_met);
    if (!shifted || has_swaps(comparison, request->control))
        return false;
    for (int stream = 0; stream < comparison->names.count; stream++) {
        if (looks_shifted(&comparison->tallies[stream], faults_met))
            comparison->depths[stream] = DEPTH_IDS;
    }
    return true;
}

static int compare_deeply(const struct check_request *request, struct comparison *comparison,
                          struct sample_check *check, struct error *err)
{
    struct strings *remarks = &check->remarks;
    if (compare_ledgers(comparison, request->control, request->trial, err) < 0)
        return -1;
    if (!any_discrepancy(comparison))
        return 0;
    check->wants_second_control = !request->second_control;
    if (check->wants_second_control)
        return 0;
    int lowered = settle_depths(comparison, request->control, request->second_control, err);
    if (lowered < 0 || compare_ledgers(comparison, request->control, request->trial, err) < 0)
        return -1;
    if (lowered)
        strings_add(remarks, "two controls differ from each other, so digests were not compared "
                             "where they do not repeat");
    if (!allow_for_shifts(request, comparison))
        return 0;
    strings_add(remarks, "digests change after a skip, as when it shifts a shared random stream, "
                         "so IDs alone were compared");
    return compare_ledgers(comparison, request->control, request->trial, err);
}

static void sum_up(const struct comparison *comparison, struct sample_check *check)
{
    enum depth shallowest = DEPTH_DIGESTS;
    struct tally *total = &check->total;
    for (int stream = 0; stream < comparison->names.count; stream++) {
        const struct tally *tally = &comparison->tallies[stream];
        for (int kind = 0; kind < DISCREPANCY_COUNT; kind++)
            tally_add(total, kind, tally->found[kind].count, tally->found[kind].first_offset);
        total->matched += tally->matched;
        total->unchecked += tally->unchecked;
        total->excused += tally->excused;
        if (comparison->depths[stream] > shallowest)
            shallowest = comparison->depths[stream];
    }
    bool compared_any = total->matched > 0 || tally_has_discrepancy(total);
    check->checked = checked_at[compared_any ? shallowest : DEPTH_NOTHING];
    if (total->excused)
        strings_adopt(&check->remarks,
                      xformat("%" PRId64 " samples whose files were deleted are missing, and not "
                              "counted as lost: a loader that lists a folder cannot know of them",
                              total->excused));
}

static int check_against_control(const struct check_request *request, struct sample_check *check,
                                 struct error *err)
{
    AUTO_FREE uint64_t *deleted = xcalloc(request->deleted->count + 1, sizeof *deleted);
    for (size_t i = 0; i < request->deleted->count; i++)
        deleted[i] = account_hash_id(request->deleted->items[i]);
    qsort(deleted, request->deleted->count, sizeof *deleted, compare_hashes);
    AUTO_FREE struct comparison *comparison = xcalloc(1, sizeof *comparison);
    comparison->directory = request->directory;
    comparison->deleted = deleted;
    comparison->deleted_count = request->deleted->count;
    int result = compare_deeply(request, comparison, check, err);
    if (result == 0)
        sum_up(comparison, check);
    stream_names_free(&comparison->names);
    return result;
}

static int check_uniqueness(const struct check_request *request, struct sample_check *check,
                            struct error *err)
{
    struct tally repeats = {0};
    if (unique_check(request->trial, request->directory, &repeats, err) < 0)
        return -1;
    /* Both checks may have found the same repeats. */
    if (repeats.found[SAMPLE_DUPLICATED].count > check->total.found[SAMPLE_DUPLICATED].count)
        check->total.found[SAMPLE_DUPLICATED] = repeats.found[SAMPLE_DUPLICATED];
    if (request->trial->delivered && check->checked == CHECKED_NOTHING)
        check->checked = CHECKED_UNIQUE;
    return 0;
}

int samples_check(const struct check_request *request, struct sample_check *check,
                  struct error *err)
{
    *check =
        (struct sample_check){.census = *request->trial,
                              .checked = CHECKED_NOTHING,
                              .total.unchecked = request->control ? 0 : request->trial->delivered};
    if ((request->control && check_against_control(request, check, err) < 0) ||
        (request->unique && check_uniqueness(request, check, err) < 0))
        return -1;
    for (int kind = 0; kind < DISCREPANCY_COUNT; kind++) {
        if (check->total.found[kind].count == 0)
            continue;
        struct text example = {0};
        account_describe(kind == SAMPLE_LOST ? request->control : request->trial,
                         check->total.found[kind].first_offset, &example);
        check->examples[kind] = text_take(&example);
    }
    return 0;
}

void sample_check_free(struct sample_check *check)
{
    for (int kind = 0; kind < DISCREPANCY_COUNT; kind++)
        free(check->examples[kind]);
    strings_free(&check->remarks);
}
