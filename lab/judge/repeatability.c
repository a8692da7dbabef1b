#include "lab/judge/repeatability.h"

enum {
    /* Two controls that share fewer samples than this, and not all, have not shown that digests
     * repeat. */
    CONVINCING_MATCHES = 16,
};

struct controls {
    struct comparison *comparison;
    const struct account *longer, *shorter;
    bool is_unproven[LEDGER_STREAMS_MAX];
    unsigned varying_fields[LEDGER_STREAMS_MAX];
};

static int compare_controls(const struct controls *controls, struct error *err)
{
    return compare_ledgers(controls->comparison, controls->longer, controls->shorter, err);
}

/* Tries each field by itself, in the streams that have come to DEPTH_FIELDS. */
static int find_varying_fields(struct controls *controls, struct error *err)
{
    struct comparison *comparison = controls->comparison;
    struct terms *terms = comparison->terms;
    unsigned all = (1U << comparison->most_fields) - 1;
    for (int field = 0; field < comparison->most_fields; field++) {
        for (int stream = 0; stream < comparison->names.count; stream++)
            terms[stream].ignored_fields = terms[stream].depth == DEPTH_FIELDS ? ~(1U << field) : 0;
        if (compare_controls(controls, err) < 0)
            return -1;
        for (int stream = 0; stream < comparison->names.count; stream++)
            controls->varying_fields[stream] |=
                (unsigned)tally_has_discrepancy(&comparison->tallies[stream]) << field;
    }
    for (int stream = 0; stream < comparison->names.count; stream++) {
        unsigned varying = controls->varying_fields[stream];
        terms[stream].ignored_fields = terms[stream].depth == DEPTH_FIELDS ? varying : 0;
        if (terms[stream].depth == DEPTH_FIELDS && (varying == all || !varying))
            terms[stream].depth = DEPTH_IDS;
    }
    return 0;
}

/* Lowers each stream's depth until the controls agree. */
static int settle_depths(struct controls *controls, struct error *err)
{
    struct comparison *comparison = controls->comparison;
    for (int round = 0;; round++) {
        if (compare_controls(controls, err) < 0)
            return -1;
        bool lowered = false;
        for (int stream = 0; stream < comparison->names.count; stream++) {
            bool differs = tally_has_discrepancy(&comparison->tallies[stream]);
            comparison->terms[stream].depth += differs;
            lowered |= differs;
        }
        if (!lowered)
            return 0;
        if (round == 0 && find_varying_fields(controls, err) < 0)
            return -1;
    }
}

static void settle_order(struct controls *controls)
{
    struct comparison *comparison = controls->comparison;
    for (int stream = 0; stream < comparison->names.count; stream++) {
        const struct tally *tally = &comparison->tallies[stream];
        struct terms *terms = &comparison->terms[stream];
        terms->varies_order = tally->is_reordered || tally->matched < tally->delivered;
        terms->varies_place = tally->is_displaced || tally->overdue;
        controls->is_unproven[stream] = tally->matched < tally->delivered
                                            ? tally->matched < CONVINCING_MATCHES
                                            : !tally->matched;
    }
}

/* Returns whether there were any. */
static bool lower_unproven(struct controls *controls)
{
    struct comparison *comparison = controls->comparison;
    bool any = false;
    for (int stream = 0; stream < comparison->names.count; stream++) {
        struct terms *terms = &comparison->terms[stream];
        if (controls->is_unproven[stream] && terms->depth < DEPTH_IDS &&
            comparison->tallies[stream].found[SAMPLE_WRONG].count) {
            terms->depth = DEPTH_IDS;
            any = true;
        }
    }
    return any;
}

static char *describe(const struct controls *controls)
{
    static const char *const how[] = {[DEPTH_FIELDS] = "differ in some fields of the samples",
                                      [DEPTH_IDS] = "differ in the contents of the samples",
                                      [DEPTH_COUNTS] = "deliver different samples",
                                      [DEPTH_NOTHING] = "deliver different numbers of samples"};
    const struct comparison *comparison = controls->comparison;
    const char *name, *worst = NULL;
    const json_t *number;
    enum depth deepest = DEPTH_DIGESTS;
    json_object_foreach (comparison->names.numbers, name, number) {
        enum depth depth = comparison->terms[json_integer_value(number)].depth;
        worst = depth > deepest ? name : worst;
        deepest = depth > deepest ? depth : deepest;
    }
    return worst ? xformat("two controls %s in stream %s", how[deepest], worst) : NULL;
}

static struct controls *settle(struct comparison *comparison, const struct account *longer,
                               const struct account *shorter, struct error *err)
{
    AUTO_FREE struct controls *controls = xcalloc(1, sizeof *controls);
    controls->comparison = comparison;
    controls->longer = longer;
    controls->shorter = shorter;
    for (size_t i = 0; i < ARRAY_LENGTH(comparison->terms); i++)
        comparison->terms[i] = (struct terms){.varies_order = true};
    if (settle_depths(controls, err) < 0)
        return NULL;
    settle_order(controls);
    return take_pointer(&controls);
}

int repeatability_settle(struct comparison *comparison, const struct account *longer,
                         const struct account *shorter, const struct account *trial,
                         char **unrepeatable, struct error *err)
{
    AUTO_FREE struct controls *controls = settle(comparison, longer, shorter, err);
    if (!controls || compare_ledgers(comparison, longer, trial, err) < 0 ||
        (lower_unproven(controls) && compare_ledgers(comparison, longer, trial, err) < 0))
        return -1;
    *unrepeatable = describe(controls);
    return 0;
}

static bool may_have_shifted(const struct tally *tally)
{
    return tally->shares_draws && tally_has_discrepancy(tally);
}

bool repeatability_needs_reseeding(const struct comparison *comparison)
{
    for (int stream = 0; stream < comparison->names.count; stream++) {
        if (may_have_shifted(&comparison->tallies[stream]))
            return true;
    }
    return false;
}

int repeatability_allow_draws(struct comparison *comparison, const struct account *control,
                              const struct account *reseeded, const struct account *trial,
                              char **shifted, struct error *err)
{
    AUTO_FREE struct comparison *before = xcalloc(1, sizeof *before);
    *before = *comparison;
    /* What one of them delivered after the other was cut would look like another order. */
    bool is_longer = reseeded->delivered > control->delivered;
    AUTO_FREE struct controls *controls =
        settle(comparison, is_longer ? reseeded : control, is_longer ? control : reseeded, err);
    if (!controls)
        return -1;
    const char *name;
    const json_t *number;
    json_object_foreach (comparison->names.numbers, name, number) {
        json_int_t stream = json_integer_value(number);
        struct terms *terms = &comparison->terms[stream];
        if (!may_have_shifted(&before->tallies[stream]) ||
            terms->depth < before->terms[stream].depth) {
            *terms = before->terms[stream];
            continue;
        }
        terms->varies_order |= before->terms[stream].varies_order;
        terms->varies_place |= before->terms[stream].varies_place;
        terms->ignored_fields |= before->terms[stream].ignored_fields;
        if (controls->is_unproven[stream] && terms->depth < DEPTH_IDS)
            terms->depth = DEPTH_IDS;
        if (terms->depth > DEPTH_DIGESTS && !*shifted)
            *shifted =
                xformat("stream %s differs from the control in what it draws at random", name);
    }
    return compare_ledgers(comparison, control, trial, err);
}
