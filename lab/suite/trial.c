#include "lab/suite/trial.h"

#include "base/files.h"
#include "faults/data/damage.h"
#include "lab/spec/options.h"

#include <fnmatch.h>
#include <sys/socket.h>

/* Those of bats, and those that any shell changes. */
static bool is_incidental(const char *setting)
{
    return fnmatch("@(BATS_*|BASH_FUNC_bats_*|_|PWD|OLDPWD|SHLVL)=*", setting, FNM_EXTMATCH) == 0;
}

static bool has_variable(const struct strings *environment, const char *name)
{
    for (size_t i = 0; i < environment->count; i++) {
        if (starts_with(environment->items[i], name) && environment->items[i][strlen(name)] == '=')
            return true;
    }
    return false;
}

/* The trial starts as if the scenario's shell had run it. `given` are the suite's own variables. */
static void take_surroundings(const struct scenario_answer *answer, const struct strings *given,
                              struct spec *spec)
{
    for (size_t i = 0; i < answer->environment.count; i++) {
        const char *setting = answer->environment.items[i];
        if (!is_incidental(setting) && index_of((const char *const *)environ, setting) < 0 &&
            !strings_contain(given, setting))
            strings_add(&spec->sandbox.env, setting);
    }
    for (char **setting = environ; *setting; setting++) {
        AUTO_FREE char *name = xstrndup(*setting, strcspn(*setting, "="));
        if (!is_incidental(*setting) && !has_variable(&answer->environment, name))
            strings_add(&spec->unset, name);
    }
    AUTO_FREE char *here = getcwd(NULL, 0);
    spec->directory = here && strcmp(here, answer->directory) == 0 ? NULL : answer->directory;
    spec->heritage = (struct heritage){.is_given = true, .umask = answer->umask};
    for (int i = 0; i < RLIM_NLIMITS; i++)
        spec->heritage.is_given &= prlimit(answer->shell, i, NULL, &spec->heritage.limits[i]) == 0;
}

/* The suite's own --restart is for trials that can die, and those may then end well. */
static void fit_restarts(const struct scenario_answer *answer, const struct faults *faults,
                         struct spec *spec)
{
    if (!strings_contain(&answer->options, "--check")) {
        spec->restarts = 0;
        spec->check = false;
    } else if (!faults->count && !spec->damage.count && !spec->sandbox.limits.memory) {
        spec->restarts = 0;
    } else if (spec->expect.outcomes & (OUTCOME_BIT(OUTCOME_ERROR) | OUTCOME_BIT(OUTCOME_KILLED))) {
        spec->expect.outcomes |= OUTCOME_BIT(OUTCOME_OK);
    }
}

static int make_spec(const struct planned_trial *trial, const struct scenario_answer *answer,
                     const struct suite_settings *settings, enum trial_start start,
                     struct spec *spec, struct error *err)
{
    spec->quiet = true;
    spec->seed = settings->common->seed;
    spec->timed = answer->timed;
    bool is_command = strcmp(trial->subject->name, COMMAND_SUBJECT) == 0;
    spec->may_start_warm = start != TRIAL_ALL_COLD;
    spec->is_cold_replay = start == TRIAL_COLD;
    spec->reads_arguments_late = !is_command && trial->subject->is_built_in;
    strings_extend(&spec->command, is_command ? &settings->common->command : &answer->command);
    if (strcmp(trial->shm, SHM_LABEL_OWN) != 0 && strcmp(trial->shm, SHM_LABEL_AMPLE) != 0)
        limits_parse_shm(trial->shm, &spec->sandbox.limits, err);
    if (spec_apply(spec, &answer->adapter_options, err) < 0 ||
        spec_apply(spec, &settings->options, err) < 0 ||
        spec_apply(spec, &answer->options, err) < 0)
        return -1;
    AUTO_FAULTS struct faults faults = {0};
    if (faults_parse(&spec->faults, &faults, err) < 0)
        return -1;
    if (settings->common->restarts && !spec->expect.resume)
        fit_restarts(answer, &faults, spec);
    /* A scenario is not to blame for what the suite's own --writable rules out. */
    if (settings->common->sandbox.writable.count &&
        sandbox_check(&spec->sandbox, &faults, spec->damage.count ? spec_data(spec) : NULL, err) <
            0) {
        err->kind = ERROR_UNSUPPORTED;
        return -1;
    }
    /* No --mount of the user's would show an image the sample of --data (lab/suite/samples.h). */
    if (spec->sandbox.image && settings->common->data && !is_command && !spec->data)
        spec->data = answer->data;
    /* Only trials that change the data need a copy of their own. */
    if (spec->data || !(spec_spoils(spec) & SPOILS_FILES))
        return 0;
    spec->data = answer->data;
    return spec->data || spec->sandbox.serve
               ? 0
               : error_set(err, ERROR_UNSUPPORTED, "the files of %s are unknown: give --data",
                           trial->subject->name);
}

/* The record of a scenario whose trial could not be run. */
static struct record *record_failure(const struct error *err)
{
    if (err->kind == ERROR_INTERRUPTED)
        return NULL;
    return judge_statement((struct statement){err->kind == ERROR_UNSUPPORTED ? STATEMENT_UNSUPPORTED
                                                                             : STATEMENT_BROKEN,
                                              err->message, NULL});
}

/* Whether it goes by records, and no file has those that it needs, as a stream has no footer. */
static const struct damage_kind *find_unfit_damage(const struct spec *spec)
{
    AUTO_DAMAGE_CHOICE struct damage_choice choice = {0};
    CLEANUP(damage_spec_free) struct damage_spec damage = {0};
    struct damage_request request = {.source = spec_data(spec), .specs = &spec->damage};
    struct error err;
    bool is_unfit = spec->damage.count == 1 && request.source &&
                    damage_spec_parse(spec->damage.items[0], &damage, &err) == 0 &&
                    damage.kind->records_needed && damage_choose(&request, &choice, &err) < 0 &&
                    err.kind == ERROR_INPUT;
    return is_unfit ? damage.kind : NULL;
}

/* A built-in scenario knows the format of the files, but not what is in them. */
static struct record *record_refusal(const struct spec *spec, const struct suite_settings *settings,
                                     const struct error *err)
{
    const struct damage_kind *unfit =
        err->kind == ERROR_INPUT && !settings->scenarios.count ? find_unfit_damage(spec) : NULL;
    if (!unfit)
        return record_failure(err);
    AUTO_FREE char *reason = xformat("none of its files can take %s, which needs %s", unfit->name,
                                     unfit->records_needed);
    return judge_statement((struct statement){STATEMENT_INAPPLICABLE, reason, NULL});
}

static struct record *label(struct record *record, const struct planned_trial *trial)
{
    if (!record)
        return NULL;
    record_set_text(&record->name, "%s", trial->name);
    record_set_label(record, "family", trial->scenario->family);
    record_set_label(record, "scenario", trial->scenario->title);
    record_set_label(record, "subject", trial->subject->name);
    record_set_label(record, "shm", trial->shm);
    return record;
}

static struct record *run_as_planned(const struct planned_trial *trial,
                                     const struct suite_settings *settings, enum trial_start start,
                                     struct runner *runner, struct error *err)
{
    AUTO_SPEC struct spec spec = spec_defaults();
    struct record *record = make_spec(trial, trial->answer, settings, start, &spec, err) < 0
                                ? NULL
                                : runner_run(runner, &spec, err);
    return record ? record : record_refusal(&spec, settings, err);
}

/* Lets `accept` return, so that the scenario's own checks run, and has the judge hear them. */
static int hear_checks(struct script *bats, const struct planned_trial *trial, const char *path,
                       struct evidence *evidence, struct record **record, struct error *err)
{
    AUTO_JSON json_t *json = record_to_json(*record);
    /* Laid out as by `run --json`, since a check may use grep. */
    if (json_dump_file(json, path, JSON_INDENT(2) | JSON_REAL_PRECISION(9)) < 0)
        return error_errno(err, ERROR_SYSTEM, "cannot write %s", path);
    bool passed = verdict_passes((*record)->verdict);
    send(bats->channel, passed ? "0\n" : "1\n", 2, MSG_NOSIGNAL);
    if (script_finish(bats, err) < 0)
        return -1;
    AUTO_SCENARIO_ANSWER struct scenario_answer after = {0};
    bats_read(bats, &trial->scenario, 1, &(struct scenario_answer *){&after});
    if (!passed || after.result == BATS_PASSED)
        return 0;
    /* One that skips after its trial has left out the rest of its checks. */
    evidence->statement = after.result == BATS_SKIPPED
                              ? scenario_answer_statement(&after)
                              : (struct statement){STATEMENT_OBJECTION, after.reason, NULL};
    bool had_warm_control = (*record)->had_warm_control;
    int judged = judge(evidence, record, err);
    (*record)->had_warm_control = had_warm_control;
    return judged;
}

/* The user's scenario or adapter may prepare something for its trial, or check $RECORD afterwards.
 * So bats runs it anew, and it waits in `accept` while the trial runs. */
static struct record *run_within_bats(const struct planned_trial *trial,
                                      const struct suite_settings *settings, enum trial_start start,
                                      struct runner *runner, struct error *err)
{
    AUTO_REMOVE char *scratch = directory_make_temporary(err);
    if (!scratch)
        return record_failure(err);
    AUTO_FREE char *record_path = xformat("%s/record.json", scratch);
    AUTO_STRINGS struct strings variables = {0};
    strings_extend(&variables, &trial->subject->variables);
    strings_adopt(&variables, xformat("TMPDIR=%s", scratch));
    strings_adopt(&variables, xformat("LOADERLAB_SUITE_RECORD=%s", record_path));
    AUTO_SCRIPT struct script bats = {0};
    AUTO_SCENARIO_ANSWER struct scenario_answer answer = {0};
    if (bats_start(&bats, &trial->scenario, 1, &variables, err) < 0)
        return record_failure(err);
    while (bats.pid && !answer.has_trial) {
        if (script_listen(&bats, err) < 0)
            return NULL;
        bats_read(&bats, &trial->scenario, 1, &(struct scenario_answer *){&answer});
    }
    if (!answer.has_trial)
        return judge_statement(scenario_answer_statement(&answer));

    AUTO_SPEC struct spec spec = spec_defaults();
    take_surroundings(&answer, &variables, &spec);
    AUTO_EVIDENCE struct evidence evidence = {.spec = &spec};
    AUTO_RECORD struct record *record = NULL;
    if (make_spec(trial, &answer, settings, start, &spec, err) < 0 ||
        !label(record = runner_gather(runner, &evidence, err), trial) ||
        hear_checks(&bats, trial, record_path, &evidence, &record, err) < 0)
        return record_refusal(&spec, settings, err);
    return take_pointer(&record);
}

struct record *suite_trial_run(const struct planned_trial *trial,
                               const struct suite_settings *settings, enum trial_start start,
                               struct runner *runner, struct error *err)
{
    if (!trial->answer->has_trial && trial->answer->result == BATS_SKIPPED)
        return label(judge_statement(scenario_answer_statement(trial->answer)), trial);
    if (warm_is_abandoned(&runner->warm))
        start = TRIAL_ALL_COLD;
    /* Of one that is broken, bats tells more in a second run. */
    bool is_built_in =
        trial->answer->has_trial && trial->subject->is_built_in && settings->scenarios.count == 0;
    return label(
        (is_built_in ? run_as_planned : run_within_bats)(trial, settings, start, runner, err),
        trial);
}
