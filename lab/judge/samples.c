#include "lab/judge/samples.h"

#include "lab/evidence/digest.h"
#include "lab/judge/repeatability.h"

static const enum checked checked_at[] = {[DEPTH_DIGESTS] = CHECKED_DIGESTS,
                                          [DEPTH_FIELDS] = CHECKED_FIELDS,
                                          [DEPTH_IDS] = CHECKED_IDS,
                                          [DEPTH_COUNTS] = CHECKED_COUNTS,
                                          [DEPTH_NOTHING] = CHECKED_NOTHING};

static void sum_up(const struct comparison *comparison, struct sample_check *check)
{
    enum depth shallowest = DEPTH_DIGESTS;
    struct tally *total = &check->total;
    *total =
        (struct tally){.unchecked = comparison->passed_over, .unverified = comparison->passed_over};
    for (int stream = 0; stream < comparison->names.count; stream++) {
        const struct tally *tally = &comparison->tallies[stream];
        for (int kind = 0; kind < DISCREPANCY_COUNT; kind++)
            tally_add(total, kind, tally->found[kind]);
        total->matched += tally->matched;
        total->unchecked += tally->unchecked;
        total->unverified += tally->unverified;
        total->overdue += tally->overdue;
        total->is_put_off |= tally->is_put_off;
        total->forgone += tally->forgone;
        if (comparison->terms[stream].depth > shallowest)
            shallowest = comparison->terms[stream].depth;
    }
    bool compared_any = total->matched || tally_has_discrepancy(total);
    check->checked = checked_at[compared_any ? shallowest : DEPTH_NOTHING];
}

/* "ID in stream NAME". */
static char *describe(const struct account *account, const struct evidence_lines *lines,
                      const struct account *control, const struct comparison *comparison)
{
    AUTO_FREE struct ledger_reader *readers = xcalloc(2, sizeof *readers);
    struct ledger_line line, right;
    struct text text = {0};
    if (!account_read(account, lines->offset, &readers[0], &line))
        return text_take(&text);
    if (strcmp(line.id, "-") == 0 && line.verb != LEDGER_SKIP)
        text_addf(&text, "the one with digest %.200s in stream %s", line.detail, line.stream);
    else
        text_addf(&text, "%.200s in stream %s", line.id, line.stream);
    if (lines->control_offset >= 0 &&
        account_read(control, lines->control_offset, &readers[1], &right)) {
        int64_t stream = json_get_integer(comparison->names.numbers, right.stream);
        digest_describe_difference(line.detail, right.detail,
                                   comparison->terms[stream].ignored_fields, &text);
    }
    return text_take(&text);
}

/* Sets `control` to the one that the trial was held against. */
static int compare(const struct check_request *request, struct comparison *comparison,
                   const struct account **control, struct sample_check *check, struct error *err)
{
    const struct account *first = request->control, *second = request->second_control;
    *control = second && second->delivered > first->delivered ? second : first;
    if ((second ? repeatability_settle(comparison, *control, *control == first ? second : first,
                                       request->trial, &check->unrepeatable, err)
                : compare_ledgers(comparison, first, request->trial, err)) < 0)
        return -1;
    if (second && repeatability_needs_reseeding(comparison)) {
        check->wants_reseeded_control = !request->reseeded;
        if (request->reseeded &&
            repeatability_allow_draws(comparison, *control, request->reseeded, request->trial,
                                      &check->shifted, err) < 0)
            return -1;
    }
    sum_up(comparison, check);
    check->wants_second_control =
        !second && (tally_has_discrepancy(&check->total) || tally_has_doubt(&check->total));
    return 0;
}

static void comparison_free(struct comparison **comparison)
{
    stream_names_free(&(*comparison)->names);
    free(*comparison);
}

/* A repeat that is augmented anew has another digest, so digests stand for IDs only if a run with
 * other seeds has the same ones. */
static int check_digests_name_samples(const struct check_request *request,
                                      struct sample_check *check, struct error *err)
{
    check->wants_reseeded_control |= !request->reseeded;
    if (!request->reseeded)
        return 0;
    CLEANUP(comparison_free) struct comparison *comparison = xcalloc(1, sizeof *comparison);
    comparison->directory = request->directory;
    if (compare_ledgers(comparison, request->reseeded, request->trial, err) < 0)
        return -1;
    for (int stream = 0; stream < comparison->names.count; stream++) {
        const struct tally *tally = &comparison->tallies[stream];
        check->digests_vary |= tally->unknown_unnamed > 0;
    }
    return 0;
}

static int check_uniqueness(const struct check_request *request, struct sample_check *check,
                            struct error *err)
{
    const struct account *trial = request->trial;
    struct uniqueness *found = &check->uniqueness;
    if (unique_check(trial, request->samples, request->directory, found, err) < 0)
        return -1;
    /* Both checks may have found the same repeats. */
    if (found->repeats.count > check->total.found[SAMPLE_DUPLICATED].count)
        check->total.found[SAMPLE_DUPLICATED] = found->repeats;
    if (trial->delivered && !request->control)
        check->checked = CHECKED_UNIQUE;
    bool would_pass = !tally_has_discrepancy(&check->total) && !found->equal_unnamed &&
                      !found->maybe_passes && !found->blurred &&
                      (trial->succeeded || trial->judged_lines);
    return found->unnamed && would_pass ? check_digests_name_samples(request, check, err) : 0;
}

int samples_check(const struct check_request *request, struct sample_check *check,
                  struct error *err)
{
    *check = (struct sample_check){.census = request->trial,
                                   .checked = CHECKED_NOTHING,
                                   .total.unchecked = request->trial->delivered};
    CLEANUP(comparison_free) struct comparison *comparison = xcalloc(1, sizeof *comparison);
    comparison->directory = request->directory;
    comparison->is_other_program = request->is_other_program;
    comparison->faulted = request->met_passing_fault ? request->trial : NULL;
    const struct account *control = NULL;
    if ((request->control && compare(request, comparison, &control, check, err) < 0) ||
        (request->unique && check_uniqueness(request, check, err) < 0))
        return -1;
    for (int kind = 0; kind < DISCREPANCY_COUNT; kind++) {
        if (check->total.found[kind].count)
            check->examples[kind] = describe(kind == SAMPLE_LOST ? control : request->trial,
                                             &check->total.found[kind], control, comparison);
    }
    return 0;
}

void sample_check_free(struct sample_check *check)
{
    for (int kind = 0; kind < DISCREPANCY_COUNT; kind++)
        free(check->examples[kind]);
    free(check->unrepeatable);
    free(check->shifted);
    restart_check_free(&check->restart);
}
