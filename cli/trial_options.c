#include "cli/trial_options.h"

#include "base/clock.h"
#include "cli/values.h"

int option_shm(const struct option_spec *spec, const char *value, struct error *err)
{
    return limits_parse_shm(value, spec->target, err);
}

static int option_cpus(const struct option_spec *spec, const char *value, struct error *err)
{
    char *end;
    double cpus = strtod(value, &end);
    if (end == value || *end || !(cpus >= 0.01 && cpus <= 4096))
        return error_set(err, ERROR_INPUT, "'%s' is not a number of CPUs, such as 2 or 0.5", value);
    *(int64_t *)spec->target = (int64_t)(cpus * CPU_PERIOD_US);
    return 0;
}

static int option_cuda(const struct option_spec *spec, const char *value, struct error *err)
{
    if (option_choice(spec, value, err) < 0)
        return -1;
    *(enum cuda_setting *)spec->target += CUDA_AUTO;
    return 0;
}

static int option_stop_after(const struct option_spec *spec, const char *value, struct error *err)
{
    struct trial *trial = spec->target;
    const char *unit = strstr(value, "batch");
    AUTO_FREE char *count = unit ? xstrndup(value, (size_t)(unit - value)) : NULL;
    bool valid = unit ? (strcmp(unit, "batches") == 0 || strcmp(unit, "batch") == 0) &&
                            parse_integer(count, 1, INT64_MAX, &trial->stop_after_batches, err) == 0
                      : value[strspn(value, "0123456789.")] &&
                            parse_duration(value, &trial->stop_after_time, err) == 0 &&
                            trial->stop_after_time > 0;
    if (!valid)
        return error_set(err, ERROR_INPUT,
                         "'%s' is neither a count, such as 50batches, nor a time, "
                         "such as 60s",
                         value);
    return 0;
}

static int option_watch(const struct option_spec *spec, const char *value, struct error *err)
{
    if (strcmp(value, "torch") != 0)
        return error_set(err, ERROR_INPUT,
                         "'%s' is not torch; for any other loader, call loaderlab.watch() on it",
                         value);
    *(bool *)spec->target = true;
    return 0;
}

static void complete_watch(struct strings *values, const char *word)
{
    (void)word;
    strings_add(values, "torch");
}

struct option_spec *trial_options(struct trial *trial)
{
    struct sandbox_settings *sandbox = &trial->sandbox;
    struct limits *limits = &sandbox->limits;
    const struct option_spec table[] = {
        {"nofile", "N", "the most descriptors that each process may open", option_integer,
         .target = &limits->nofile, .min = 4, .max = INT32_MAX, .heading = LIMITS_HEADING},
        {"memory", "SIZE", "the container's memory limit (docker)", option_size,
         .target = &limits->memory, .min = 6 * MIB},
        {"pids", "N", "the most processes and threads (docker)", option_integer,
         .target = &limits->pids, .min = 1, .max = 1 << 22},
        {"cpus", "N", "the container's CPU quota (docker)", option_cpus, .target = &limits->cpus},
        {"backend", "NAME", "the sandbox (auto)", option_choice, .target = &sandbox->backend,
         .choices = backend_names, .heading = "Where it runs"},
        {"image", "IMAGE", "run in this image, and not on the host's files (docker)", option_string,
         .target = &sandbox->image},
        {"mount", "SRC:DST", "show a path of the host at DST, read-only", option_repeated,
         .target = &sandbox->mounts},
        {"writable", "DIR", "keep what the subject writes in this directory", option_repeated,
         .target = &sandbox->writable},
        {"env", "K=V", "set a variable for the subject", option_repeated, .target = &sandbox->env},
        {"gpus", "G", "the GPUs of the container, as for docker run", option_string,
         .target = &sandbox->gpus},
        {"docker-arg", "ARG", "one more argument for docker run", option_repeated,
         .target = &sandbox->docker_args},
        {"cuda", "KIND", "the GPU that it sees; a stand-in is simulated", option_cuda,
         .target = &sandbox->cuda, .choices = cuda_setting_names + CUDA_AUTO},
        {"fault", "SPEC", "POINT:ACTION[:FILTER]...; see run --list-faults", option_repeated,
         .target = &trial->faults, .complete = complete_fault, .heading = "Faults"},
        {"data", "DIR", "the dataset, of which damage and faults get a copy", option_string,
         .target = &trial->data},
        {"damage", "SPEC", "KIND[:FILTER]...; see data damage --help", option_repeated,
         .target = &trial->damage, .complete = complete_damage},
        {"seed", "N", "for prob=, damage and the choice of a worker (0)", option_integer,
         .target = &trial->seed, .max = INT64_MAX},
        {"check", NULL, "compare every sample with a control run", option_flag,
         .target = &trial->check, .heading = "Checks"},
        {"unique", NULL, "check that no ID comes twice in an epoch, across ranks too", option_flag,
         .target = &trial->unique},
        {"watch", "torch", "write the ledger of every DataLoader, with no edit to the script",
         option_watch, .target = &trial->watch_torch, .complete = complete_watch},
        {"simulate-pin", NULL, "run PyTorch's pin thread without a GPU", option_flag,
         .target = &trial->simulate_pin},
        {"trace-cuda", NULL, "name the line that initialises CUDA, and fail on a later fork",
         option_flag, .target = &trial->trace_cuda},
        {"stop-after", "50batches|60s", "end the trial there, as a success", option_stop_after,
         .target = trial, .heading = "Time"},
        {"stall", "TIME", "so long without progress is a hang (10s)", option_duration,
         .target = &trial->stall, .min = 50 * MILLISECOND},
        {"grace", "TIME", "what outlives the command by so long is a leak (10s)", option_duration,
         .target = &trial->grace},
        {"timeout", "TIME", "give up after so long (10m)", option_duration,
         .target = &trial->timeout, .min = MILLISECOND},
        {0},
    };
    return memcpy(xcalloc(1, sizeof table), table, sizeof table);
}
