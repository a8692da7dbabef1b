#include "lab/gate/comparison.h"

#include "base/clock.h"
#include "base/progress.h"
#include "base/random.h"
#include "base/redact.h"
#include "lab/run/runner.h"
#include "reports/costs.h"

const char *const side_names[SIDES] = {"old", "new"};

struct session {
    const struct comparison *comparison;
    struct costs costs;
    struct record *records[SIDES]; /* of the latest round */
    enum checked checked;          /* of the new samples, against the old */
    bool skips_more;               /* the new command, with no fault to excuse it */
    int broken;                    /* the side whose run did not pass, or -1 */
    struct clone_use use;
    struct untested untested;
};

static void session_free(struct session *session)
{
    costs_free(&session->costs);
    clone_use_free(&session->use);
    record_free(session->records[SIDE_OLD]);
    record_free(session->records[SIDE_NEW]);
}

static bool is_cut_short(const struct spec *spec)
{
    return spec->stop_after.batches || spec->stop_after.time;
}

static int run_side(struct session *session, enum side side, bool is_measured, struct error *err)
{
    struct spec spec = *session->comparison->spec;
    spec.command = session->comparison->commands[side];
    /* A timed run cannot run on, so a comparison could not tell a late sample from a lost one. */
    spec.check &= !is_measured || !is_cut_short(&spec);
    if (spec.check && side == SIDE_NEW)
        spec.control_command = session->comparison->commands[SIDE_OLD];
    spec.expect.outcomes = OUTCOME_BIT(OUTCOME_OK) | OUTCOME_BIT(OUTCOME_SKIPPED);
    spec.measures_costs = is_measured;
    spec.quiet = true;
    const struct clones *clones = &session->comparison->clones;
    spec.is_first_run = clones->checkout && !is_measured;
    record_free(session->records[side]);
    AUTO_EVIDENCE struct evidence evidence = {.spec = &spec};
    const struct record *record = session->records[side] = run_trial(&evidence, err);
    if (!record ||
        (spec.is_first_run && clones_note_use(clones, side, &evidence, &session->use, err) < 0))
        return -1;
    if (record->verdict == VERDICT_SKIP)
        return error_set(err, ERROR_UNSUPPORTED, "%s", record->summary);
    if (record->verdict != VERDICT_PASS)
        session->broken = (int)side;
    if (spec.check && side == SIDE_NEW)
        session->checked = record->checked;
    return 0;
}

static int run_pair(struct session *session, enum side first, struct error *err)
{
    if (run_side(session, first, true, err) < 0)
        return -1;
    return session->broken >= 0 ? 0 : run_side(session, SIDE_NEW - first, true, err);
}

/* It fills the caches, and is not counted, so its trials may run on past --stop-after. An old
 * command that ends in an honest error cannot be timed, but a new one that does worse still fails.
 */
static int run_first_pair(struct session *session, struct error *err)
{
    if (run_side(session, SIDE_OLD, false, err) < 0)
        return -1;
    bool old_is_broken = session->broken == SIDE_OLD;
    if (session->records[SIDE_OLD]->outcome < OUTCOME_KILLED)
        return 0;
    if (run_side(session, SIDE_NEW, false, err) < 0)
        return -1;
    enum outcome outcome = session->records[SIDE_NEW]->outcome;
    if (old_is_broken && !(outcome_is_failure(outcome) && outcome < OUTCOME_KILLED))
        session->broken = SIDE_OLD;
    session->skips_more =
        session->broken < 0 && session->comparison->spec->faults.count == 0 &&
        session->records[SIDE_NEW]->samples.skipped > session->records[SIDE_OLD]->samples.skipped;
    if (session->skips_more)
        session->broken = SIDE_NEW;
    session->untested = clones_find_untested(&session->comparison->clones, &session->use);
    return 0;
}

static int run_rounds(struct session *session, struct error *err)
{
    const struct comparison *comparison = session->comparison;
    struct costs *costs = &session->costs;
    int64_t start = clock_now();
    /* A fixed order could fall in step with a neighbour. */
    uint64_t coin = (uint64_t)start;
    struct progress progress = progress_start("rounds", comparison->max_rounds);
    int result = run_first_pair(session, err);
    while (result == 0 && session->broken < 0 && !session->untested.name &&
           costs_verdict(costs) == COST_UNSURE && (int64_t)costs->rounds < comparison->max_rounds &&
           clock_now() - start < comparison->max_time) {
        progress_update(&progress, (int64_t)costs->rounds, "until it is sure");
        result = run_pair(session, (enum side)random_below(&coin, SIDES), err);
        if (result == 0 && session->broken < 0)
            costs_add(costs, session->records[SIDE_OLD], session->records[SIDE_NEW]);
    }
    progress_clear(&progress);
    return result;
}

static void add_line(struct text *out, const char *label, const char *words)
{
    text_addf(out, "%s: ", label);
    text_add_printable(out, words, strlen(words), false);
    text_add(out, "\n");
}

static int conclude_broken(const struct session *session, struct text *out)
{
    AUTO_RECORD struct record *record = record_copy(session->records[session->broken]);
    const char *output = record->output_tail;
    text_addf(out, "%s%s", output, !*output || ends_with(output, "\n") ? "" : "\n");
    add_line(out,
             record->verdict == VERDICT_INCONCLUSIVE ? "inconclusive"
                                                     : outcome_names[record->outcome],
             record->summary);
    bool failed = session->broken == SIDE_NEW && record->verdict != VERDICT_INCONCLUSIVE;
    if (session->skips_more)
        text_add(out, "The gate fails: the new command skips samples that the old one delivers.\n");
    else if (failed && record->outcome == OUTCOME_CORRUPT)
        text_add(out, "The gate fails: the new command did not deliver the right samples.\n");
    else if (failed)
        text_add(out, session->records[SIDE_OLD]->verdict == VERDICT_PASS
                          ? "The gate fails: the old command finishes, and the new one did not.\n"
                          : "The gate fails: the new command ends worse than the old one.\n");
    else
        text_addf(out, "Inconclusive: a run of the %s command gave nothing to compare.\n",
                  side_names[session->broken]);
    return failed ? 1 : ERROR_SYSTEM;
}

static int conclude_untested(const struct session *session, struct text *out)
{
    add_line(out, "changed", session->untested.name);
    if (session->use.is_unseen)
        text_add(out, "Inconclusive: the files that the command opens cannot be seen here, so "
                      "nothing shows that it runs the change. Give --old and --new instead.\n");
    else if (session->untested.is_foreign)
        text_add(out,
                 "Inconclusive: the command imports a package of that name, or an archive, from "
                 "outside the clones, so that file's change was not tested. Give --env "
                 "PYTHONPATH=src, or wherever the package is.\n");
    else
        text_addf(out,
                  "Inconclusive: the command used nothing that was %s. If it runs an installed "
                  "program, make that with --build, and name it by a relative path.\n",
                  session->use.changed.count
                      ? "built in the clones, so that file's change was not tested"
                      : "changed or built in the clones, so both sides ran the same code");
    text_add(out, "If that file has nothing to do with the command, name it with --unrelated.\n");
    return ERROR_SYSTEM;
}

static int conclude(const struct session *session, struct text *out)
{
    const struct costs *costs = &session->costs;
    enum cost_verdict verdict = costs_verdict(costs);
    double times = verdict == COST_WORSE ? 100 : 200;
    if (costs->rounds > 0)
        costs_describe(out, costs);
    if (costs->rounds > 0 && costs->measures[MEASURE_SAMPLES].differences.count == 0)
        text_add(out, "The old command wrote no sample to a ledger, so nothing shows that both do "
                      "the same work.\n");
    else if (costs->rounds > 0 && !session->comparison->spec->check)
        text_add(out, "Samples were only counted; --check holds the new ones to the old.\n");
    else if (costs->rounds > 0)
        text_addf(out, "Checked: the new samples match the old by their %s.\n",
                  checked_names[session->checked]);
    if (session->comparison->clones.changed.count && !session->use.has_built &&
        session->use.changed.count == 0)
        text_add(out, "Only documents, tests or modules that the command does not use have "
                      "changed, so both sides ran the same code.\n");
    if (verdict == COST_UNSURE) {
        bool timed_out = (int64_t)costs->rounds < session->comparison->max_rounds;
        text_addf(out,
                  "Inconclusive after %zu rounds. Raise %s, or shorten the commands: many short "
                  "runs tell more than a few long ones.\n",
                  costs->rounds, timed_out ? "--max-time" : "--max-rounds");
        return ERROR_SYSTEM;
    }
    if (costs_show_loss(costs)) {
        text_add(out,
                 "The gate fails: the new command delivers fewer samples in every run. If that "
                 "is meant, add --ignore samples.\n");
        return 1;
    }
    text_addf(out, "The gate %s after %zu rounds: %s %g%% (%g%% for memory and shm).\n",
              verdict == COST_WORSE ? "fails" : "passes", costs->rounds,
              verdict == COST_WORSE ? "a cost grew by over" : "no cost grew by as much as",
              times * costs->min_effect, times * costs->min_memory_effect);
    return verdict == COST_WORSE;
}

int comparison_run(const struct comparison *comparison, struct gate_result *result,
                   struct error *err)
{
    const struct spec *spec = comparison->spec;
    bool runs_are_whole = !is_cut_short(spec) && !spec->faults.count;
    CLEANUP(session_free)
    struct session session = {.comparison = comparison,
                              .costs = {.min_effect = comparison->min_effect,
                                        .min_memory_effect = comparison->min_memory_effect,
                                        .ignored = comparison->ignored,
                                        .runs_are_whole = runs_are_whole},
                              .broken = -1};
    if (run_rounds(&session, err) < 0)
        return -1;
    char **labels = comparison->labels.items;
    for (enum side side = SIDE_OLD; side < SIDES; side++)
        add_line(&result->text, side_names[side], labels[side]);
    result->status = session.broken >= 0     ? conclude_broken(&session, &result->text)
                     : session.untested.name ? conclude_untested(&session, &result->text)
                                             : conclude(&session, &result->text);
    enum verdict verdict = result->status == 0   ? VERDICT_PASS
                           : result->status == 1 ? VERDICT_FAIL
                                                 : VERDICT_INCONCLUSIVE;
    result->json =
        json_pack("{si ss ss so so sI so so*}", "schema", 1, "verdict", verdict_names[verdict],
                  "checked", checked_names[session.checked], "old", json_text(labels[SIDE_OLD]),
                  "new", json_text(labels[SIDE_NEW]), "rounds", (json_int_t)session.costs.rounds,
                  "measures", costs_json(&session.costs), "broken_run",
                  session.broken >= 0 ? record_to_json(session.records[session.broken]) : NULL);
    return 0;
}

void comparison_use_commands(struct comparison *comparison, const char *const lines[SIDES])
{
    for (enum side side = SIDE_OLD; side < SIDES; side++) {
        STRINGS_ADD(&comparison->commands[side], "/bin/sh", "-c", lines[side]);
        strings_adopt(&comparison->labels, redact_string(lines[side]));
    }
}

void comparison_free(struct comparison *comparison)
{
    strings_free(&comparison->commands[SIDE_OLD]);
    strings_free(&comparison->commands[SIDE_NEW]);
    strings_free(&comparison->labels);
    clones_free(&comparison->clones);
}
