#include "lab/run/runner.h"

#include "base/files.h"
#include "base/interrupt.h"
#include "base/numbers.h"
#include "base/redact.h"
#include "lab/run/aim.h"
#include "lab/run/images.h"

#include <fcntl.h>
#include <sched.h>

/* What a trial takes even if it ends before the agent has looked. */
#define LEAST_MEMORY (16 * MIB)

/* Two such trials would meet in /dev/shm, on a port or in a directory. */
static bool shares_host(const struct spec *spec)
{
    return spec->sandbox.backend == BACKEND_NONE || spec->sandbox.writable.count ||
           spec->sandbox.docker_args.count;
}

int runner_start(struct runner *runner, int64_t jobs, const struct spec *common, struct error *err)
{
    interrupt_catch();
    /* Nothing tells how much of a GPU's memory a trial takes. */
    bool has_gpu = machine_has_gpu() && !(common && common->sandbox.cuda == CUDA_STAND_IN);
    runner->pool = pool_make((common && shares_host(common)) || (!jobs && has_gpu) ? 1 : jobs);
    runner->warm = (struct warm_starts)WARM_STARTS_INITIALIZER;
    runner->controls = (struct controls){.directory = directory_make_temporary(err),
                                         .lock = PTHREAD_MUTEX_INITIALIZER};
    return runner->controls.directory ? 0 : -1;
}

void runner_free(struct runner *runner)
{
    warm_starts_free(&runner->warm);
    controls_free(&runner->controls);
}

static int run_aimed(const struct spec *spec, const struct execution *control,
                     struct controls *controls, struct place *place, struct execution *execution,
                     struct error *err)
{
    AUTO_STRINGS struct strings aimed = {0};
    if (aim_faults(spec, controls, place, &aimed, &execution->aims, err) < 0)
        return -1;
    return execution_run(spec, &(struct purpose){.control = control, .aimed = &aimed}, place,
                         execution, err);
}

/* The twin is there to show that the faults can fire, whatever limits the subject had. */
static int run_twin(struct evidence *evidence, struct controls *controls, struct place *place,
                    struct error *err)
{
    struct spec twin = *evidence->spec;
    twin.command = twin.expect.twin;
    twin.sandbox.limits = (struct limits){0};
    twin.quiet = true;
    /* Simulated pinning reaches only PyTorch. Any other twin pins through the CUDA runtime. */
    if (twin.simulate_pin && twin.sandbox.cuda == CUDA_UNSET)
        twin.sandbox.cuda = CUDA_AUTO;
    twin.variations = (struct strings){0};
    return run_aimed(&twin, NULL, controls, place, &evidence->twin, err);
}

static int run_unvaried(struct evidence *evidence, struct controls *controls, struct place *place,
                        struct error *err)
{
    struct spec plain = *evidence->spec;
    plain.variations = (struct strings){0};
    return control_get(controls, &plain, CONTROL_FIRST, place, &evidence->unvaried, err);
}

static int run_reduced(struct evidence *evidence, struct place *place, struct error *err)
{
    const struct damage_list *damage = &evidence->trial.launch.damage;
    AUTO_FREE char *data = realpath(spec_data(evidence->spec), NULL);
    AUTO_STRINGS struct strings deletions = {0};
    for (size_t i = 0; data && i < damage->count; i++) {
        AUTO_FREE char *path =
            is_directory(data) ? path_below(data, damage->files[i].path) : xstrdup(data);
        AUTO_FREE char *real = realpath(path, NULL), *glob = glob_of_path(real ? real : path);
        strings_adopt(&deletions, xformat("delete:path=%s", glob));
    }
    struct spec reduced = *evidence->spec;
    reduced.damage = deletions;
    reduced.faults = (struct strings){0};
    reduced.sandbox.limits = (struct limits){0};
    reduced.quiet = true;
    return execution_run(&reduced, &(struct purpose){0}, place, &evidence->reduced, err);
}

static int run_fresh_workers(struct evidence *evidence, struct place *place, struct error *err)
{
    AUTO_STRINGS struct strings variations = {0};
    strings_extend(&variations, &evidence->spec->variations);
    strings_add(&variations, "persistent=off");
    struct spec fresh = *evidence->spec;
    fresh.variations = variations;
    return execution_run(&fresh, &(struct purpose){.is_control = true}, place,
                         &evidence->fresh_workers, err);
}

static int run_first(struct evidence *evidence, struct controls *controls, struct place *place,
                     struct error *err)
{
    const struct spec *spec = evidence->spec;
    AUTO_FAULTS struct faults faults = spec_faults(spec);
    if (sandbox_check(&spec->sandbox, &faults, spec->damage.count ? spec_data(spec) : NULL, err) <
        0)
        return -1;
    /* A control that came after the trial could find its checkpoints in a writable directory. */
    int controls_first = !spec->check ? 0 : spec->sandbox.writable.count ? 2 : 1;
    for (int number = 0; number < controls_first; number++) {
        struct execution *control = &evidence->controls[number];
        if (control_get(controls, spec, number, place, control, err) < 0)
            return -1;
        AUTO_FREE char *failure = judge_control(spec, &control->launch.history);
        if (failure)
            return 0;
    }
    struct execution *trial = &evidence->trial;
    if (run_aimed(spec, spec->check ? &evidence->controls[0] : NULL, controls, place, trial, err) <
        0)
        return -1;
    if (spec_traces_cuda(spec))
        evidence->trace = cuda_trace_read(trial->launch.files, !spec->sandbox.image);
    return 0;
}

static struct record *conduct(struct evidence *evidence, struct controls *controls,
                              struct place *place, struct error *err)
{
    struct record *record = NULL;
    int result = run_first(evidence, controls, place, err);
    while (result == 0 && !record) {
        result = judge(evidence, &record, err);
        enum control_kind kind = result == WANTS_SECOND_CONTROL ? CONTROL_SECOND : CONTROL_RESEEDED;
        if (result == WANTS_SECOND_CONTROL || result == WANTS_RESEEDED_CONTROL)
            result =
                control_get(controls, evidence->spec, kind, place, &evidence->controls[kind], err);
        else if (result == WANTS_TWIN)
            result = run_twin(evidence, controls, place, err);
        else if (result == WANTS_UNVARIED)
            result = run_unvaried(evidence, controls, place, err);
        else if (result == WANTS_REDUCED)
            result = run_reduced(evidence, place, err);
        else if (result == WANTS_FRESH_WORKERS)
            result = run_fresh_workers(evidence, place, err);
    }
    bool is_futile = evidence->trial.launch.lacks_reading;
    if (result < 0 && (is_futile || err->kind == ERROR_UNSUPPORTED)) {
        execution_free(&evidence->trial);
        evidence->refusal = *err;
        evidence->statement = (struct statement){
            is_futile ? STATEMENT_FUTILE : STATEMENT_UNSUPPORTED, evidence->refusal.message, NULL};
        judge(evidence, &record, err);
    }
    return record;
}

static int64_t memory_taken(const struct evidence *evidence)
{
    const struct history *control = &evidence->controls[0].launch.history;
    const struct history *trial = &evidence->trial.launch.history;
    int64_t most = greater(control->memory_peak, trial->memory_peak);
    return evidence->trial.ran ? LEAST_MEMORY + most + trial->shm_peak : 0;
}

/* Each task has a thread of its own, which can have its own working directory. A container may
 * forbid that, but there trials run one at a time. */
static int enter_directory(const struct runner *runner, const char *directory, int *home,
                           struct error *err)
{
    *home = open(".", O_PATH | O_CLOEXEC);
    if (*home < 0 || (runner->pool.most > 1 && unshare(CLONE_FS) < 0) || chdir(directory) < 0)
        return error_errno(err, ERROR_INPUT, "cannot run a trial in %s", directory);
    return 0;
}

static void leave_directory(int *home)
{
    if (*home >= 0 && fchdir(*home) < 0)
        abort(); /* or records would be written to the wrong place */
    cleanup_close(home);
}

static struct record *take_turn(struct runner *runner, bool alone, struct evidence *evidence,
                                struct error *err)
{
    struct place place = pool_enter(&runner->pool, alone);
    place.warm = &runner->warm;
    evidence->started = time(NULL);
    struct record *record = conduct(evidence, &runner->controls, &place, err);
    if (record)
        images_add(evidence, &place, record);
    evidence->competed = pool_leave(&place, memory_taken(evidence));
    return record;
}

static bool may_have_starved(const struct evidence *evidence)
{
    bool any = evidence->trial.may_have_starved || evidence->twin.may_have_starved;
    for (int kind = 0; kind < CONTROL_KINDS; kind++)
        any |= evidence->controls[kind].may_have_starved;
    return evidence->competed && any;
}

struct record *runner_gather(struct runner *runner, struct evidence *evidence, struct error *err)
{
    const struct spec *spec = evidence->spec;
    if (spec->command.count == 0) {
        error_set(err, ERROR_INPUT, "there is no command to run: put it after --");
        return NULL;
    }
    CLEANUP(leave_directory) int home = -1;
    if (spec->directory && enter_directory(runner, spec->directory, &home, err) < 0)
        return NULL;
    if (spec_validate(spec, err) < 0)
        return NULL;
    redact_learn(spec->command.items);
    redact_learn(spec->sandbox.env.items);
    AUTO_RECORD struct record *record =
        take_turn(runner, spec->timed || shares_host(spec), evidence, err);
    if (record && may_have_starved(evidence)) {
        cleanup_record(&record);
        evidence_free(evidence);
        *evidence = (struct evidence){.spec = spec};
        record = take_turn(runner, true, evidence, err);
    }
    if (!record || interrupt_check(err) < 0)
        return NULL;
    record->competed = evidence->competed;
    for (int kind = 0; kind < CONTROL_KINDS; kind++)
        record->had_warm_control |= evidence->controls[kind].launch.history.started_warm;
    return take_pointer(&record);
}

struct record *runner_run(struct runner *runner, const struct spec *spec, struct error *err)
{
    AUTO_EVIDENCE struct evidence evidence = {.spec = spec};
    return runner_gather(runner, &evidence, err);
}

struct record *run_trial(struct evidence *evidence, struct error *err)
{
    interrupt_catch();
    struct runner runner = {.pool = pool_make(1)};
    return runner_gather(&runner, evidence, err);
}
