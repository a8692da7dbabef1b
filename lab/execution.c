#include "lab/execution.h"

#include "base/files.h"
#include "base/resources.h"
#include "faults/cuda/points.h"
#include "faults/history.h"
#include "lab/judge/judge.h"
#include "lab/trace/trace.h"

/* What fill-shm fills when the trial names no size: an ample /dev/shm is half of all memory. */
#define FILLABLE_SHM GIB

static bool plans_cuda_faults(const struct faults *faults)
{
    return faults_points(faults) >= POINT_BIT(POINT_FIRST_CUDA);
}

enum cuda_setting execution_cuda(const struct trial *trial, const struct faults *faults)
{
    enum cuda_setting setting = trial->sandbox.cuda;
    if (setting == CUDA_AUTO || (setting == CUDA_UNSET && plans_cuda_faults(faults)))
        return machine_has_gpu() ? CUDA_REAL : CUDA_STAND_IN;
    return setting;
}

static int add_cuda(const struct trial *trial, struct launch *launch, struct error *err)
{
    enum cuda_setting cuda = execution_cuda(trial, launch->faults);
    launch->wants_gpu = cuda != CUDA_STAND_IN;
    if (cuda == CUDA_REAL && !machine_has_gpu())
        return error_set(err, ERROR_UNSUPPORTED,
                         "--cuda real needs a GPU, and this machine has none; --cuda stand-in "
                         "simulates one");
    if (cuda != CUDA_STAND_IN && !plans_cuda_faults(launch->faults))
        return 0;
    char *libraries =
        resource_path(cuda == CUDA_STAND_IN ? STAND_IN_MODEL_DIR : STAND_IN_FORWARD_DIR, err);
    if (!libraries)
        return -1;
    strings_adopt(&launch->shown, libraries);
    strings_adopt(&launch->plan->env_prefix, xformat("LD_LIBRARY_PATH=%s", libraries));
    struct text names = {0};
    text_add(&names, STAND_IN_POINTS_VARIABLE "=");
    for (int point = POINT_FIRST_CUDA; points[point].name; point++) {
        if (faults_points(launch->faults) & POINT_BIT(point))
            text_addf(&names, "%s%s", ends_with(names.data, "=") ? "" : ",", points[point].name);
    }
    strings_adopt(&launch->plan->env, text_take(&names));
    return 0;
}

static int add_python_hooks(const struct trial *trial, struct launch *launch, struct error *err)
{
    if (!trial->watch_torch && !trial->simulate_pin)
        return 0;
    char *python = resource_path("share/loaderlab/python", err);
    if (!python)
        return -1;
    strings_adopt(&launch->shown, python);
    strings_adopt(&launch->plan->env_prefix, xformat("PYTHONPATH=%s/inject", python));
    if (trial->watch_torch)
        strings_add(&launch->plan->env, "LOADERLAB_WATCH=torch");
    if (trial->simulate_pin)
        strings_add(&launch->plan->env, "LOADERLAB_SIMULATE_PIN=1");
    return 0;
}

static struct plan_numbers numbers_for(const struct trial *trial, const struct faults *faults,
                                       enum execution_role role)
{
    struct plan_numbers numbers = {.armed = role == EXECUTION_TRIAL,
                                   .measures_usage = trial->measures_usage,
                                   .seed = trial->seed,
                                   .stop_after_batches = trial->stop_after_batches,
                                   .stop_after_time = trial->stop_after_time,
                                   .stall = trial->stall,
                                   .grace = trial->grace,
                                   .timeout = trial->timeout};
    if (role == EXECUTION_CONTROL) {
        int64_t usual = trial_defaults().stall;
        numbers.stall = trial->stall > usual ? trial->stall : usual;
        return numbers;
    }
    numbers.limits = trial->sandbox.limits;
    if (numbers.limits.shm == SHM_AMPLE && faults_need(faults) & NEEDS_SIZED_SHM) {
        numbers.limits.shm = SHM_SIZED;
        numbers.limits.shm_bytes = FILLABLE_SHM;
    }
    return numbers;
}

static void take_census(struct execution *execution)
{
    const json_t *history = execution->launch.history;
    execution->ledger_path = xformat("%s/" LEDGER_FILE, execution->launch.files);
    execution->account =
        (struct account){.path = execution->ledger_path,
                         .bytes = json_get_integer(history_first(history, "end"), "ledger_bytes"),
                         .succeeded = judge_claims_success(history)};
    account_count(&execution->account);
}

int execution_run(const struct trial *trial, const struct faults *faults, enum execution_role role,
                  struct execution *execution, struct error *err)
{
    AUTO_PLAN struct plan plan = {.numbers = numbers_for(trial, faults, role)};
    strings_extend(&plan.command, &trial->command);
    strings_extend(&plan.env, &trial->sandbox.env);
    strings_extend(&plan.faults, &trial->faults);
    if (!(execution->directory = directory_make_temporary(err)))
        return -1;
    struct launch launch = {.settings = &trial->sandbox,
                            .plan = &plan,
                            .faults = faults,
                            .directory = execution->directory,
                            .data = trial->data,
                            .damage = &trial->damage,
                            .echo_output = trial->echo_output && role == EXECUTION_TRIAL};
    bool ran = add_cuda(trial, &launch, err) == 0 && add_python_hooks(trial, &launch, err) == 0 &&
               trace_prepare(trial, &launch, err) == 0 &&
               sandbox_run(&launch, &execution->launch, err) == 0;
    strings_free(&launch.shown);
    if (!ran)
        return -1;
    take_census(execution);
    return 0;
}

void execution_load(const char *files, struct execution *execution)
{
    AUTO_FREE char *history = xformat("%s/" HISTORY_FILE, files);
    execution->launch.files = xstrdup(files);
    execution->launch.history = history_read(history);
    take_census(execution);
}

void execution_read_output(const struct execution *execution, struct text *output)
{
    struct error none_kept;
    AUTO_FREE char *path =
        execution->launch.files ? xformat("%s/" OUTPUT_FILE, execution->launch.files) : NULL;
    if (path)
        file_read(path, output, &none_kept);
}

void execution_free(struct execution *execution)
{
    cleanup_temporary_directory(&execution->directory);
    launch_result_free(&execution->launch);
    free(execution->ledger_path);
    *execution = (struct execution){0};
}
