#include "lab/trial.h"

#include "base/interrupt.h"
#include "faults/history.h"
#include "lab/control.h"
#include "lab/deletions.h"
#include "lab/describe.h"
#include "lab/diagnose.h"
#include "lab/expectation.h"
#include "lab/judge/findings.h"
#include "lab/judge/named.h"
#include "lab/trace/trace.h"
#include "reports/json_record.h"

struct experiment {
    const struct trial *trial;
    struct faults faults;
    struct execution controls[2], subject;
    const struct execution *failed_control;
};

static void experiment_free(struct experiment *experiment)
{
    faults_free(&experiment->faults);
    execution_free(&experiment->controls[0]);
    execution_free(&experiment->controls[1]);
    execution_free(&experiment->subject);
}

static const struct account *get_control(struct experiment *experiment, int number,
                                         struct error *err)
{
    struct execution *control = &experiment->controls[number];
    bool failed = false;
    if (control->ledger_path ||
        control_get(experiment->trial, &experiment->faults, number, control, &failed, err) == 0)
        return &control->account;
    experiment->failed_control = failed ? control : NULL;
    return NULL;
}

static const struct account *second_control(void *experiment, struct error *err)
{
    return get_control(experiment, 1, err);
}

static int64_t count_injuries(const struct launch_result *launch)
{
    int64_t count = (int64_t)launch->damage.count;
    size_t i;
    const json_t *fault;
    json_array_foreach (json_object_get(history_first(launch->history, "end"), "faults"), i, fault)
        count += json_get_integer(fault, "count");
    return count;
}

/* Without a sandbox the trial finds it there already, and so cannot leave that name anew. */
static void add_leak_of_control(const struct experiment *experiment, json_t *record)
{
    const struct launch_result *control = &experiment->controls[0].launch;
    const json_t *left = json_object_get(history_first(control->history, "leak"), "shm");
    const json_t *own = history_first(experiment->subject.launch.history, "leak");
    if (control->backend == BACKEND_NONE && json_array_size(left) &&
        !json_array_size(json_object_get(own, "shm")))
        findings_add(json_object_get(record, "findings"), OUTCOME_LEAK,
                     "its control left shared memory behind, where the trial then found it: %s",
                     json_string_value(json_array_get(left, 0)));
}

static int conduct(struct experiment *experiment, json_t *record, struct error *err)
{
    const struct trial *trial = experiment->trial;
    struct execution *subject = &experiment->subject;
    if (sandbox_check(&trial->sandbox, &experiment->faults, trial->damage.count, err) < 0)
        return -1;
    /* A control that came after the trial could find its checkpoints in a writable directory. */
    int controls_first = !trial->check ? 0 : trial->sandbox.writable.count ? 2 : 1;
    for (int number = 0; number < controls_first; number++) {
        if (!get_control(experiment, number, err))
            return -1;
    }
    if (execution_run(trial, &experiment->faults, EXECUTION_TRIAL, subject, err) < 0)
        return -1;

    AUTO_DELETIONS struct deletions deletions = {0};
    deletions_survey(trial, &subject->launch.damage, &deletions);
    struct audit_request request = {
        .trial = &subject->account,
        .control = trial->check ? &experiment->controls[0].account : NULL,
        .second_control = second_control,
        .context = experiment,
        .unique = trial->unique,
        .deleted = &deletions.excused,
        .injuries = count_injuries(&subject->launch),
        .directory = subject->directory,
    };
    AUTO_AUDIT struct audit audit = {0};
    if (audit_samples(&request, &audit, err) < 0)
        return -1;
    if (trial->watch_torch && subject->account.bytes == 0)
        strings_add(&audit.remarks, "--watch saw no DataLoader: none had begun, or Python ran with "
                                    "-I, -E, -S or a PYTHONPATH of its own");
    else if (trial->stop_after_batches && subject->account.bytes == 0)
        strings_add(&audit.remarks, "--stop-after counts the batches of a ledger, and it wrote "
                                    "none: add --watch torch, or give a time such as 60s");
    if (audit.total.excused && deletions.doubtful_list)
        findings_add(json_object_get(record, "findings"), OUTCOME_INCONCLUSIVE,
                     "deleted files are missing without a skip, which is a loss if it reads %s: "
                     "name that list in the command, or keep it out of --data",
                     deletions.doubtful_list);
    add_leak_of_control(experiment, record);
    if (subject->launch.damage.count > 0)
        judge_damage(subject->launch.history, &audit, record);
    judge_trial(subject->launch.history, &audit, record);
    return interrupt_check(err);
}

static int add_named(const struct experiment *experiment, const struct text *output, json_t *record,
                     struct error *err)
{
    AUTO_ERROR_WORDS struct error_words words = {0};
    if (error_words_load(&words, err) < 0)
        return -1;
    AUTO_FAULTS struct faults fired = {xcalloc(experiment->faults.count + 1, sizeof(struct fault)),
                                       0};
    for (size_t i = 0; i < experiment->faults.count; i++) {
        if (json_get_bool(json_array_get(json_object_get(record, "faults"), i), "fired"))
            fired.items[fired.count++] = experiment->faults.items[i];
    }
    const struct named_query query = {OUTCOME_ERROR, &fired, &experiment->subject.launch.damage,
                                      &experiment->trial->sandbox.limits, output};
    AUTO_NAMED struct named named = named_lookup(&words, &query);
    json_object_set_new(record, "named",
                        json_pack("{so so}", "cause",
                                  named.cause ? json_boolean(*named.cause) : json_null(), "file",
                                  named.file ? json_boolean(*named.file) : json_null()));
    return 0;
}

static json_t *run_once(const struct trial *trial, const struct expectation *expectation,
                        struct error *err)
{
    CLEANUP(experiment_free) struct experiment experiment = {.trial = trial};
    if (faults_parse(&trial->faults, &experiment.faults, err) < 0)
        return NULL;
    AUTO_JSON json_t *record = describe_trial(trial, &experiment.faults, expectation);
    if (conduct(&experiment, record, err) < 0) {
        if (err->kind != ERROR_UNSUPPORTED && !experiment.failed_control)
            return NULL;
        judge_without_history(
            record, experiment.failed_control ? OUTCOME_INCONCLUSIVE : OUTCOME_UNSUPPORTED,
            err->message);
    }
    const struct execution *shown =
        experiment.failed_control ? experiment.failed_control : &experiment.subject;
    AUTO_TEXT struct text output = {0};
    execution_read_output(shown, &output);
    describe_execution(shown, &output, record);
    if (record_outcome(record) == OUTCOME_ERROR && add_named(&experiment, &output, record, err) < 0)
        return NULL;
    diagnose_trial(expectation, &output, record);
    expectation_apply(expectation, &output, record);
    if (trial->trace_cuda && experiment.subject.ledger_path)
        trace_judge(trial, &experiment.faults, experiment.subject.launch.files, record);
    return take_pointer(&record);
}

json_t *trial_run(const struct trial *trial, const struct expectation *expectation,
                  struct error *err)
{
    static const struct expectation plain;
    expectation = expectation ? expectation : &plain;
    interrupt_catch();
    if (trial->command.count == 0) {
        error_set(err, ERROR_INPUT, "there is no command to run: put it after --");
        return NULL;
    }
    if (trial_validate(trial, expectation, err) < 0)
        return NULL;
    AUTO_JSON json_t *record = run_once(trial, expectation, err);
    if (!record || !expectation_wants_twin(expectation, record))
        return take_pointer(&record);

    /* The twin is there to show that the faults can fire, whatever limits the subject had. */
    struct trial twin = *trial;
    twin.command = expectation->twin;
    twin.sandbox.limits = (struct limits){0};
    twin.check = twin.unique = twin.echo_output = false;
    /* Simulated pinning reaches only PyTorch. Any other twin pins through the CUDA runtime. */
    if (trial->simulate_pin && twin.sandbox.cuda == CUDA_UNSET)
        twin.sandbox.cuda = CUDA_AUTO;
    AUTO_JSON json_t *twin_record = run_once(&twin, &plain, err);
    if (!twin_record)
        return NULL;
    expectation_apply_twin(twin_record, record);
    return take_pointer(&record);
}
