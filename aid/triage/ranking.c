#include "aid/triage/ranking.h"

#include <string.h>

enum {
    SCORE_HIGH = 85,
    SCORE_MEDIUM = 60,
    SCORE_HINTED_MOST = 55,
    SCORE_RIVAL = 40,
    SCORE_HINTED_LEAST = 32,
    SCORE_LEAST = 25,
    /* The lead over any rival that each confidence needs. */
    LEAD_HIGH = 15,
    LEAD_MEDIUM = 4,
};

static bool is_unknown(const struct candidate *candidate)
{
    return strcmp(candidate->cause->id, CAUSE_UNKNOWN) == 0;
}

static int sum_of(struct sightings *sightings, const struct cause *cause, enum rule_list list)
{
    int sum = 0;
    for (size_t i = 0; i < cause->lists[list].count; i++) {
        const struct rule *rule = &cause->lists[list].items[i];
        if (sightings_meet(sightings, rule, NULL))
            sum += rule->weight;
    }
    return sum;
}

static struct candidate weigh(struct sightings *sightings, const struct cause *cause)
{
    struct candidate candidate = {.cause = cause};
    struct span where;
    for (size_t i = 0; i < cause->lists[LIST_SIGNATURES].count; i++) {
        const struct rule *rule = &cause->lists[LIST_SIGNATURES].items[i];
        if (rule->weight > candidate.score && sightings_meet(sightings, rule, &where)) {
            candidate.score = rule->weight;
            candidate.position = where.start;
        }
    }
    if (candidate.score > 0)
        candidate.score += sum_of(sightings, cause, LIST_ADJUSTMENTS);
    if (candidate.score < SCORE_HINTED_MOST) {
        int hints = sum_of(sightings, cause, LIST_HINTS);
        candidate.hinted = hints >= SCORE_HINTED_LEAST && hints > candidate.score;
        if (candidate.hinted)
            candidate.score = hints < SCORE_HINTED_MOST ? hints : SCORE_HINTED_MOST;
    }
    if (is_unknown(&candidate) && candidate.score < SCORE_LEAST)
        candidate.score = SCORE_LEAST;
    return candidate;
}

static void demote_consequences(struct ranking *ranking, const struct candidate *root)
{
    for (size_t i = 0; root->score >= SCORE_MEDIUM && i < ranking->count; i++) {
        struct candidate *other = &ranking->candidates[i];
        if (other == root || !strings_contain(&root->cause->explains, other->cause->id))
            continue;
        other->explained = true;
        other->score = other->score < root->score ? other->score : root->score - 1;
    }
}

/* Of two equals, the one that was printed first: later errors tend to follow from it. */
static int likelier_first(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    if (a->score != b->score)
        return b->score - a->score;
    if (a->position != b->position)
        return a->position < b->position ? -1 : 1;
    return strcmp(a->cause->id, b->cause->id);
}

bool candidate_is_rival(const struct candidate *candidate)
{
    return candidate->score >= SCORE_RIVAL && !candidate->explained && !is_unknown(candidate);
}

/* Any program can run out of threads or fail to pickle, so certainty needs a sign of a loader. */
static enum confidence confidence(const struct ranking *ranking, struct sightings *sightings)
{
    const struct candidate *first = &ranking->candidates[0];
    int lead = first->score;
    for (size_t i = ranking->count - 1; i > 0; i--) {
        if (candidate_is_rival(&ranking->candidates[i]))
            lead = first->score - ranking->candidates[i].score;
    }
    if (is_unknown(first) || first->score < SCORE_MEDIUM || lead < LEAD_MEDIUM)
        return CONFIDENCE_LOW;
    if (first->score < SCORE_HIGH || lead < LEAD_HIGH)
        return CONFIDENCE_MEDIUM;
    term_id loading = rules_clue(sightings->rules, "about-loading");
    return sightings_first(sightings, loading, NULL) ? CONFIDENCE_HIGH : CONFIDENCE_MEDIUM;
}

struct ranking ranking_make(struct sightings *sightings)
{
    const struct triage_rules *rules = sightings->rules;
    struct ranking ranking = {xcalloc(rules->cause_count, sizeof(struct candidate)),
                              .count = rules->cause_count};
    for (size_t i = 0; i < ranking.count; i++)
        ranking.candidates[i] = weigh(sightings, &rules->causes[i]);
    for (size_t i = 0; i < ranking.count; i++)
        demote_consequences(&ranking, &ranking.candidates[i]);
    qsort(ranking.candidates, ranking.count, sizeof *ranking.candidates, likelier_first);
    ranking.confidence = confidence(&ranking, sightings);
    return ranking;
}

void ranking_free(struct ranking *ranking)
{
    free(ranking->candidates);
}
