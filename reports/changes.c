#include "reports/changes.h"

#include "base/redact.h"

#include <inttypes.h>

/* A run that broke off had fewer samples to check, so only the loss of every check counts then. */
static bool is_checked_less(struct standing was, struct standing now)
{
    return outcome_is_finished(now.outcome) && now.checked < was.checked &&
           (outcome_is_finished(was.outcome) || now.checked == CHECKED_NOTHING);
}

/* A race that is known to end badly may do so in any way that loses no data: which of them a few
 * tries happen to show is chance. */
static bool is_within_race(struct standing was, struct standing now)
{
    unsigned known = was.race;
    if (was.race && was.verdict == VERDICT_FAIL)
        known |= OUTCOME_BIT(OUTCOME_HANG) | OUTCOME_BIT(OUTCOME_CRASH) | OUTCOME_BIT(OUTCOME_LEAK);
    return known & OUTCOME_BIT(now.outcome) && now.fired >= was.fired &&
           (was.verdict == VERDICT_FAIL || verdict_passes(now.verdict) ||
            (now.verdict == VERDICT_INCONCLUSIVE && was.verdict == now.verdict));
}

/* Negative if any epoch is smaller than all were; positive if all are larger. */
static int64_t epoch_growth(struct standing was, struct standing now)
{
    int64_t growth = was.per_epoch && now.least_per_epoch ? now.least_per_epoch - was.per_epoch : 0;
    return growth < 0 || now.per_epoch ? growth : 0;
}

/* NULL if it is no worse. A trial that tells less than it did is worse too: else a failure could be
 * hidden by breaking the trial. */
static const char *why_worse(struct standing was, struct standing now)
{
    if (now.verdict == VERDICT_SKIP)
        return was.verdict == VERDICT_SKIP ? NULL : "it no longer runs";
    if (was.verdict == VERDICT_SKIP)
        return verdict_passes(now.verdict) ? NULL : "it now runs, and does not pass";
    if (epoch_growth(was, now) < 0)
        return "an epoch has fewer samples, even with no fault";
    if (is_within_race(was, now)) {
        was.verdict = now.verdict;
        was.outcome = now.outcome;
    }
    if (now.outcome == OUTCOME_INCONCLUSIVE && was.outcome != OUTCOME_INCONCLUSIVE)
        return "it no longer comes to an outcome";
    if (now.verdict == VERDICT_FAIL && was.verdict != VERDICT_FAIL)
        return "it now fails";
    bool mended = verdict_passes(now.verdict) && !verdict_passes(was.verdict);
    if (now.fired < was.fired && !(mended && now.verdict == VERDICT_AVOIDED))
        return "a fault no longer fires";
    if (now.verdict == VERDICT_INCONCLUSIVE && was.verdict == VERDICT_FAIL)
        return "it no longer comes to a verdict";
    if (verdict_passes(was.verdict) && !verdict_passes(now.verdict))
        return "it no longer passes";
    if (now.outcome < was.outcome && !mended)
        return "its outcome is worse";
    if (is_checked_less(was, now))
        return "its samples are checked less";
    if (was.fidelity != FIDELITY_UNKNOWN && now.fidelity > was.fidelity)
        return now.fidelity == FIDELITY_SIMULATED ? "it is now only simulated"
                                                  : "its fault is now only injected";
    return NULL;
}

static bool is_better(struct standing was, struct standing now)
{
    bool differs = was.verdict != now.verdict || was.outcome != now.outcome;
    return (differs && !is_within_race(was, now)) || now.fired > was.fired ||
           epoch_growth(was, now) > 0;
}

static void add_standing(struct text *out, struct standing standing)
{
    text_add(out, verdict_names[standing.verdict]);
    if (standing.verdict != VERDICT_SKIP && standing.outcome != OUTCOME_INCONCLUSIVE)
        text_addf(out, " (%s)", outcome_names[standing.outcome]);
}

/* The comment's words, on one line. */
static char *note_of(const struct baseline_entry *entry)
{
    AUTO_STRINGS struct strings lines = {0};
    AUTO_TEXT struct text note = {0};
    strings_split(&lines, entry ? entry->note : "", '\n');
    for (size_t i = 0; i < lines.count; i++) {
        const char *words = lines.items[i] + strspn(lines.items[i], "# \t");
        text_add(&note, note.length && *words ? " " : "");
        text_add_printable(&note, words, strlen(words), false);
    }
    return redact_string(text_get(&note));
}

static void add_change(struct changes *changes, enum change_kind kind, const char *name,
                       struct text *words)
{
    changes->items[changes->count++] = (struct change){kind, xstrdup(name), text_take(words)};
    changes->tally[kind]++;
}

static void compare_record(struct changes *changes, const struct baseline_entry *entry,
                           const char *name, struct record *record)
{
    struct standing now = standing_of(record);
    const char *worse = entry                                  ? why_worse(entry->standing, now)
                        : verdict_needs_attention(now.verdict) ? "it is new, and does not pass"
                                                               : NULL;
    enum change_kind kind = worse                                  ? CHANGE_WORSE
                            : !entry                               ? CHANGE_NEW
                            : is_better(entry->standing, now)      ? CHANGE_BETTER
                            : verdict_needs_attention(now.verdict) ? CHANGE_KNOWN
                                                                   : CHANGE_SAME;
    AUTO_TEXT struct text was = {0}, words = {0};
    AUTO_FREE char *note = note_of(entry);
    if (entry)
        add_standing(&was, entry->standing);
    if (worse)
        text_addf(&words, "%s: ", worse);
    if (entry && epoch_growth(entry->standing, now))
        text_addf(&words, "%" PRId64 " -> %" PRId64 " samples, ", entry->standing.per_epoch,
                  now.least_per_epoch);
    if (entry && (worse || kind == CHANGE_BETTER))
        text_addf(&words, "%s -> ", text_get(&was));
    add_standing(&words, now);
    const char *detail = worse ? record->summary : note;
    text_addf(&words, "%s%s", *detail ? "; " : "", detail);
    add_change(changes, kind, name, &words);
    record->baseline.present = true;
    record->baseline.change = kind;
    record->baseline.known = !worse && verdict_needs_attention(now.verdict);
    record_set_text(&record->baseline.was, "%s", text_get(&was));
    record_set_text(&record->baseline.note, "%s", note);
}

struct changes changes_find(const struct baseline *baseline, struct records *records, bool partial)
{
    struct changes changes = {
        .items = xcalloc(baseline->count + records->count + 1, sizeof *changes.items)};
    AUTO_FREE bool *seen = xcalloc(baseline->count + 1, sizeof *seen);
    for (size_t i = 0; i < records->count; i++) {
        AUTO_FREE char *name = baseline_name(records->items[i]);
        const struct baseline_entry *entry = baseline_find(baseline, name);
        if (entry)
            seen[entry - baseline->entries] = true;
        compare_record(&changes, entry, name, records->items[i]);
    }
    for (size_t i = 0; i < baseline->count && !partial; i++) {
        if (seen[i])
            continue;
        AUTO_TEXT struct text words = {0};
        text_add(&words, "it has no record, and was ");
        add_standing(&words, baseline->entries[i].standing);
        add_change(&changes, CHANGE_VANISHED, baseline->entries[i].name, &words);
    }
    return changes;
}

static bool never_fired(struct standing standing)
{
    return standing.outcome == OUTCOME_NOT_FIRED && !verdict_passes(standing.verdict);
}

/* Of two runs of one trial. */
static struct standing worse_of(struct standing one, struct standing other)
{
    unsigned race = one.race | other.race | OUTCOME_BIT(one.outcome) | OUTCOME_BIT(other.outcome);
    one.race = 0;
    struct standing worse = why_worse(one, other) ? other : one;
    worse.race = race == OUTCOME_BIT(worse.outcome) ? 0 : race;
    return worse;
}

struct baseline changes_accept(const struct baseline *old, const struct records *records,
                               bool partial, struct strings *refused)
{
    struct baseline accepted = {.preface = old->preface ? xstrdup(old->preface) : NULL};
    for (size_t i = 0; i < records->count; i++) {
        AUTO_FREE char *name = baseline_name(records->items[i]);
        struct standing now = standing_of(records->items[i]);
        const struct baseline_entry *before = baseline_find(old, name);
        struct baseline_entry *twin = baseline_find(&accepted, name);
        /* A run that is lucky does not show that the race has gone. */
        if (before && is_within_race(before->standing, now)) {
            now = worse_of(before->standing, now);
            now.per_epoch = records->items[i]->samples.per_epoch;
        }
        /* Such a line would pass for ever, and test nothing; only its user may write one. */
        if (never_fired(now) && !(before && never_fired(before->standing))) {
            strings_add(refused, name);
            if (before && !twin)
                baseline_add(&accepted, name, before->note, before->standing);
        } else if (!twin)
            baseline_add(&accepted, name, before ? before->note : "", now);
        else
            twin->standing = worse_of(twin->standing, now);
    }
    for (size_t i = 0; i < old->count && partial; i++) {
        const struct baseline_entry *entry = &old->entries[i];
        if (!baseline_find(&accepted, entry->name))
            baseline_add(&accepted, entry->name, entry->note, entry->standing);
    }
    return accepted;
}

void changes_show_in_records(const struct changes *changes, struct records *records)
{
    for (size_t i = 0; i < changes->count; i++) {
        const struct change *change = &changes->items[i];
        if (change->kind == CHANGE_VANISHED) {
            records_add(records, record_new());
            record_set_text(&records->items[i]->name, "%s", change->name);
            record_set_text(&records->items[i]->summary, "it has no record");
        }
        struct record *record = records->items[i];
        record->baseline.present = true;
        record->baseline.change = change->kind;
        if (change->kind >= CHANGE_VANISHED && !verdict_needs_attention(record->verdict))
            record_set_text(&record->baseline.failure, "against the baseline, %s", change->words);
    }
}

bool changes_pass(const struct changes *changes)
{
    return changes->tally[CHANGE_WORSE] + changes->tally[CHANGE_VANISHED] == 0;
}

void changes_describe(struct text *out, const struct changes *changes)
{
    for (enum change_kind kind = CHANGE_NEW; kind < CHANGE_KINDS; kind++) {
        for (size_t i = 0; i < changes->count; i++) {
            const struct change *change = &changes->items[i];
            if (change->kind != kind)
                continue;
            AUTO_FREE char *line =
                xformat("%-8s %s: %s", change_names[kind], change->name, change->words);
            text_add_printable(out, line, strlen(line), false);
            text_add(out, "\n");
        }
    }
    text_addf(out, "%zu same", changes->tally[CHANGE_SAME]);
    for (enum change_kind kind = CHANGE_NEW; kind < CHANGE_KINDS; kind++) {
        if (changes->tally[kind] > 0 || kind == CHANGE_WORSE)
            text_addf(out, ", %zu %s", changes->tally[kind], change_names[kind]);
    }
    text_add(out, "\n");
}

json_t *changes_json(const struct changes *changes)
{
    json_t *totals = json_object(), *trials = json_array();
    for (enum change_kind kind = CHANGE_SAME; kind < CHANGE_KINDS; kind++)
        json_object_set_new(totals, change_names[kind],
                            json_integer((json_int_t)changes->tally[kind]));
    for (size_t i = 0; i < changes->count; i++) {
        const struct change *change = &changes->items[i];
        json_array_append_new(trials, json_pack("{so ss so}", "name", json_text(change->name),
                                                "change", change_names[change->kind], "summary",
                                                json_text(change->words)));
    }
    return json_pack("{si ss so so}", "schema", 1, "verdict",
                     changes_pass(changes) ? "pass" : "fail", "totals", totals, "trials", trials);
}

void changes_free(struct changes *changes)
{
    for (size_t i = 0; i < changes->count; i++) {
        free(changes->items[i].name);
        free(changes->items[i].words);
    }
    free(changes->items);
}
