#include "aid/triage/diagnosis.h"

#include "aid/triage/ranking.h"
#include "base/json.h"
#include "base/redact.h"

enum {
    DIAGNOSIS_SCHEMA = 1,
    QUOTES_MOST = 6,
    /* How much of a long line is quoted, before and after what was found. */
    QUOTE_BEFORE = 100,
    QUOTE_AFTER = 140,
    QUOTE_LONGEST = 600,
};

/* Passages of the text, none twice. */
struct quotes {
    struct sightings *sightings;
    struct span spans[4 * QUOTES_MOST];
    size_t count;
};

static bool is_line_end(char byte)
{
    return byte == '\n' || byte == '\r';
}

static bool is_continuation_byte(char byte)
{
    return (byte & 0xc0) == 0x80;
}

static struct span widen_to_lines(const struct text *text, struct span found)
{
    const char *bytes = text->data;
    if (found.end - found.start > QUOTE_LONGEST)
        found.end = found.start + QUOTE_LONGEST;
    struct span span = found;
    while (span.start > 0 && !is_line_end(bytes[span.start - 1]) &&
           found.start - span.start < QUOTE_BEFORE)
        span.start--;
    while (span.end < text->length && !is_line_end(bytes[span.end]) &&
           span.end - found.end < QUOTE_AFTER)
        span.end++;
    while (span.start < found.start && is_continuation_byte(bytes[span.start]))
        span.start++;
    while (span.end > found.end && is_continuation_byte(bytes[span.end]))
        span.end--;
    return span;
}

static json_t *one_line(const struct excerpt *excerpt, struct span span)
{
    const struct text *text = &excerpt->text;
    AUTO_TEXT struct text line = {0};
    if (span.start > 0 && !is_line_end(text->data[span.start - 1]))
        text_add(&line, "...");
    for (size_t i = span.start; i < span.end; i++) {
        const char *byte = is_line_end(text->data[i]) ? " " : &text->data[i];
        if (excerpt->hidden[i])
            text_add(&line, i == span.start || !excerpt->hidden[i - 1] ? REDACTED : "");
        else if (*byte != ' ' || (line.length > 0 && line.data[line.length - 1] != ' '))
            text_add_bytes(&line, byte, 1);
    }
    if (span.end < text->length && !is_line_end(text->data[span.end]))
        text_add(&line, "...");
    return json_text(text_get(&line));
}

static json_t *quote(const struct excerpt *excerpt, struct span found, const char *means)
{
    return json_pack("{sI so ss*}", "line", (json_int_t)excerpt_line(excerpt, found.start), "text",
                     one_line(excerpt, widen_to_lines(&excerpt->text, found)), "means", means);
}

static void add_quote(struct quotes *quotes, json_t *list, struct span found, const char *means)
{
    for (size_t i = 0; i < quotes->count; i++) {
        if (found.start >= quotes->spans[i].start && found.end <= quotes->spans[i].end)
            return;
    }
    if (json_array_size(list) >= QUOTES_MOST || quotes->count == ARRAY_LENGTH(quotes->spans))
        return;
    const struct excerpt *excerpt = quotes->sightings->excerpt;
    quotes->spans[quotes->count++] = widen_to_lines(&excerpt->text, found);
    json_array_append_new(list, quote(excerpt, found, means));
}

/* Quotes what the rules of a list find, the heaviest first, and the context that they need. */
static void add_quotes(struct quotes *quotes, json_t *list, const struct cause *cause,
                       enum rule_list kind)
{
    for (int weight = 100; weight > 0; weight--) {
        for (size_t i = 0; i < cause->lists[kind].count; i++) {
            const struct rule *rule = &cause->lists[kind].items[i];
            struct span where;
            if (rule->weight != weight || !sightings_meet(quotes->sightings, rule, &where))
                continue;
            bool strongest = quotes->count == 0;
            add_quote(quotes, list, where, json_get_string(rule->source, "means"));
            for (size_t j = 0; strongest && j < rule->with_count; j++) {
                if (sightings_first(quotes->sightings, rule->with[j], &where))
                    add_quote(quotes, list, where, NULL);
            }
        }
    }
}

static void add_evidence(struct quotes *quotes, json_t *list, const struct candidate *candidate)
{
    add_quotes(quotes, list, candidate->cause, candidate->hinted ? LIST_HINTS : LIST_SIGNATURES);
    if (!candidate->hinted)
        add_quotes(quotes, list, candidate->cause, LIST_ADJUSTMENTS);
}

static json_t *doubts(struct sightings *sightings, const struct candidate *candidate)
{
    json_t *list = json_array();
    enum rule_list kind = candidate->hinted ? LIST_HINTS : LIST_ADJUSTMENTS;
    for (size_t i = 0; i < candidate->cause->lists[kind].count; i++) {
        const struct rule *rule = &candidate->cause->lists[kind].items[i];
        struct span where;
        if (rule->weight < 0 && sightings_meet(sightings, rule, &where))
            json_array_append_new(
                list, quote(sightings->excerpt, where, json_get_string(rule->source, "means")));
    }
    return list;
}

/* The entries of a list that apply to this text: each its text, with any command. */
static json_t *advice(struct sightings *sightings, const struct cause *cause, enum rule_list kind)
{
    json_t *list = json_array();
    for (size_t i = 0; i < cause->lists[kind].count; i++) {
        const struct rule *rule = &cause->lists[kind].items[i];
        if (!sightings_meet(sightings, rule, NULL))
            continue;
        const char *text = json_get_string(rule->source, "text");
        const char *command = json_string_value(json_object_get(rule->source, "command"));
        json_array_append_new(list, kind == LIST_CHAIN
                                        ? json_string(text)
                                        : json_pack("{ss ss*}", "text", text, "command", command));
    }
    return list;
}

/* The check that `cause` gives for telling it from `rival`, if it has one that applies. */
static const char *check_against(struct sightings *sightings, const struct cause *cause,
                                 const struct cause *rival)
{
    for (size_t i = 0; i < cause->lists[LIST_RIVALS].count; i++) {
        const struct rule *rule = &cause->lists[LIST_RIVALS].items[i];
        if (strcmp(json_get_string(rule->source, "cause"), rival->id) == 0 &&
            sightings_meet(sightings, rule, NULL))
            return json_get_string(rule->source, "check");
    }
    return NULL;
}

/* Those that the text speaks for, and those that are known to look like the first. */
static json_t *rivals(struct sightings *sightings, const struct ranking *ranking)
{
    json_t *list = json_array();
    for (size_t i = 1; i < ranking->count; i++) {
        const struct candidate *rival = &ranking->candidates[i];
        const char *check = check_against(sightings, ranking->candidates[0].cause, rival->cause);
        if (!check && !candidate_is_rival(rival))
            continue;
        struct quotes quotes = {sightings, .count = 0};
        json_t *evidence = json_array();
        if (candidate_is_rival(rival))
            add_evidence(&quotes, evidence, rival);
        const json_t *source = rival->cause->source;
        json_array_append_new(list, json_pack("{ss ss ss so}", "cause", rival->cause->id, "title",
                                              json_get_string(source, "title"), "check",
                                              check ? check : json_get_string(source, "confirm"),
                                              "evidence", evidence));
    }
    return list;
}

static json_t *revealed(struct sightings *sightings, const char *section)
{
    json_t *names = json_array(), *term;
    const char *name;
    json_object_foreach (json_object_get(sightings->rules->clues, section), name, term) {
        if (sightings_first(sightings, rules_clue(sightings->rules, name), NULL))
            json_array_append_new(names, json_string(name));
    }
    return names;
}

json_t *diagnose(const struct triage_rules *rules, struct excerpt *excerpt)
{
    CLEANUP(sightings_free) struct sightings sightings = sightings_start(rules, excerpt);
    CLEANUP(ranking_free) struct ranking ranking = ranking_make(&sightings);
    const struct cause *cause = ranking.candidates[0].cause;

    struct quotes quotes = {&sightings, .count = 0};
    json_t *evidence = json_array(), *symptoms = json_array();
    add_evidence(&quotes, evidence, &ranking.candidates[0]);
    add_quotes(&quotes, symptoms, rules_cause(rules, CAUSE_UNKNOWN), LIST_SIGNATURES);
    AUTO_FREE char *reproduce =
        cause->has_reproducer ? xformat("loaderlab reproduce %s", cause->id) : NULL;

    // clang-format off
    return json_pack("{si ss ss ss so so so so ss so so so so so ss?}",
                     "schema", DIAGNOSIS_SCHEMA,
                     "cause", cause->id,
                     "title", json_get_string(cause->source, "title"),
                     "confidence", ranking.confidence,
                     "evidence", evidence,
                     "doubts", doubts(&sightings, &ranking.candidates[0]),
                     "chain", advice(&sightings, cause, LIST_CHAIN),
                     "symptoms", symptoms,
                     "confirm", json_get_string(cause->source, "confirm"),
                     "rivals", rivals(&sightings, &ranking),
                     "remedies", advice(&sightings, cause, LIST_REMEDIES),
                     "ask", advice(&sightings, cause, LIST_ASK),
                     "frameworks", revealed(&sightings, "frameworks"),
                     "platforms", revealed(&sightings, "platforms"),
                     "reproduce", reproduce);
    // clang-format on
}
