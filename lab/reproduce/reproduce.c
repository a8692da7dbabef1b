#include "lab/reproduce/reproduce.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/redact.h"
#include "lab/subjects/python.h"

struct attempt {
    const struct variant *variant;
    const struct reproduce_settings *settings;
    char *data_directory, *data; /* NULL if the programs take none */
};

static int make_spec(const struct attempt *attempt, bool fixed, struct spec *spec,
                     struct error *err)
{
    const struct variant *variant = attempt->variant;
    const struct role *role = fixed ? &variant->fixed : &variant->broken;
    /* PyTorch takes 5 s to notice a dead pin thread, and on busy cores as long again to exit. */
    AUTO_STRINGS struct strings plan = {0};
    strings_add(&plan, "--stall=1m");
    strings_extend(&plan, &variant->plan);
    if (setup_trial(attempt->settings, &plan, &role->options, spec, err) < 0)
        return -1;
    if (role->avoids) {
        if (setup_command(variant, false, attempt->data, attempt->settings, spec, err) < 0)
            return -1;
        spec->expect.twin = spec->command;
        spec->command = (struct strings){0};
    }
    spec->data = attempt->data_directory;
    spec->check |= fixed;
    spec->expect.outcomes = role->outcomes;
    spec->expect.digests = fixed;
    spec->expect.wait = (int64_t)(role->waits_s * (double)SECOND);
    spec->timed = role->waits_s > 0;
    strings_extend(&spec->expect.outputs, &role->outputs);
    if (!fixed && !role->silent && variant->cause->shipped)
        spec->expect.cause = variant->cause->name;
    return setup_command(variant, fixed, attempt->data, attempt->settings, spec, err);
}

static void label(struct record *record, const struct cause *cause, const char *with,
                  const char *program)
{
    record_set_text(&record->name, "reproduce-%s-%s%s%s", cause->name, with ? with : "",
                    with ? "-" : "", program);
    record_set_label(record, "reproducer", cause->name);
    if (with)
        record_set_label(record, "with", with);
    record_set_label(record, "program", program);
}

static struct record *run_program(const struct attempt *attempt, bool fixed, struct runner *runner,
                                  struct error *err)
{
    const struct variant *variant = attempt->variant;
    AUTO_SPEC struct spec spec = spec_defaults();
    AUTO_FREE char *advice = variant->script ? python_advice(variant->name) : NULL;
    spec.install_advice = advice;
    struct record *record =
        make_spec(attempt, fixed, &spec, err) < 0 ? NULL : runner_run(runner, &spec, err);
    if (!record && err->kind != ERROR_UNSUPPORTED)
        return NULL;
    if (!record)
        record = judge_statement((struct statement){STATEMENT_UNSUPPORTED, err->message, NULL});
    label(record, variant->cause, variant->name, fixed ? "fixed" : "broken");
    /* The trial's own replay names a dataset that is removed when the reproducer ends. */
    AUTO_STRINGS struct strings words = {0};
    STRINGS_ADD(&words, "loaderlab", "reproduce", variant->cause->name, "--with", variant->name);
    strings_extend(&words, &attempt->settings->replay);
    AUTO_FREE char *line = redact_shell_line(&words);
    record_set_text(&record->replay, "%s", line);
    return record;
}

static int run_pair(struct reproduction *reproduction, const struct reproduce_settings *settings,
                    struct runner *runner, struct error *err)
{
    const struct variant *variant = reproduction->variant;
    AUTO_REMOVE char *directory = NULL;
    AUTO_FREE char *data = NULL;
    if (variant->data_format >= 0 && (!(directory = directory_make_temporary(err)) ||
                                      !(data = setup_dataset(variant, directory, err))))
        return -1;
    const struct attempt attempt = {variant, settings, directory, data};
    if (!(reproduction->first = run_program(&attempt, false, runner, err)))
        return -1;
    if (reproduction->first->verdict == VERDICT_SKIP)
        return 0;
    return (reproduction->second = run_program(&attempt, true, runner, err)) ? 0 : -1;
}

int reproduce(struct reproduction *reproduction, const struct strings *command,
              const struct reproduce_settings *settings, struct runner *runner, struct error *err)
{
    const struct cause *cause = reproduction->cause;
    if (reproduction->variant)
        return run_pair(reproduction, settings, runner, err);
    if (cause->plan.count == 0)
        return error_set(err, ERROR_INPUT,
                         "no limit or fault provokes %s from outside a program: see %s/README.md",
                         cause->name, cause->directory);
    AUTO_SPEC struct spec spec = spec_defaults();
    if (setup_trial(settings, &cause->plan, NULL, &spec, err) < 0)
        return -1;
    strings_extend(&spec.command, command);
    spec.expect.outcomes = OUTCOME_BIT(OUTCOME_OK) | OUTCOME_BIT(OUTCOME_SKIPPED) |
                           OUTCOME_BIT(OUTCOME_ERROR) | OUTCOME_BIT(OUTCOME_KILLED);
    /* With no control, only triage tells the cause's error from a mistyped command. */
    if (!spec.check && cause->shipped)
        spec.expect.error_cause = cause->name;
    /* Such a plan has no fault whose firing would show that CUDA was used at all. */
    spec.expect.cuda |= spec.sandbox.cuda != CUDA_UNSET && spec.faults.count == 0;
    if (!(reproduction->first = runner_run(runner, &spec, err)))
        return -1;
    /* A plan has no control where that would fail as well. One that finishes can have it. */
    if (!spec.check && !spec.unique && reproduction->first->verdict == VERDICT_PASS &&
        outcome_is_finished(reproduction->first->outcome)) {
        spec.check = true;
        record_free(reproduction->first);
        if (!(reproduction->first = runner_run(runner, &spec, err)))
            return -1;
    }
    label(reproduction->first, cause, NULL, "command");
    return 0;
}

void reproduction_free(struct reproduction *reproduction)
{
    record_free(reproduction->first);
    record_free(reproduction->second);
}

enum verdict reproduction_sum_up(const struct reproduction *reproduction, const char **summary)
{
    const struct record *first = reproduction->first;
    const struct record *second = reproduction->second ? reproduction->second : first;
    bool is_pair = reproduction->variant;
    if (first->verdict == VERDICT_FAIL || second->verdict == VERDICT_FAIL) {
        *summary = !is_pair                         ? "the command did not end honestly"
                   : first->verdict == VERDICT_FAIL ? "the broken program did not fail as it must"
                                                    : "the fixed program did not pass";
        return VERDICT_FAIL;
    }
    if (second->verdict == VERDICT_SKIP) {
        *summary = second->summary;
        return VERDICT_SKIP;
    }
    if (first->verdict != VERDICT_PASS || !verdict_passes(second->verdict)) {
        *summary = is_pair ? "a control failed, or the plan was not carried out" : first->summary;
        return VERDICT_INCONCLUSIVE;
    }
    *summary = is_pair ? "reproduced, and the fix holds"
               : outcome_is_finished(first->outcome)
                   ? "the command withstood the plan"
                   : "the command failed under the plan, and said so";
    return VERDICT_PASS;
}

json_t *reproduction_to_json(const struct reproduction *reproduction)
{
    const struct variant *variant = reproduction->variant;
    const char *summary, *verdict = verdict_names[reproduction_sum_up(reproduction, &summary)];
    return json_pack("{so so so* ss so so so*}", "cause", json_text(reproduction->cause->name),
                     "plan", json_texts(variant ? &variant->plan : &reproduction->cause->plan),
                     "with", variant ? json_text(variant->name) : NULL, "verdict", verdict,
                     "summary", json_text(summary), variant ? "broken" : "command",
                     record_to_json(reproduction->first), "fixed",
                     reproduction->second ? record_to_json(reproduction->second) : NULL);
}
