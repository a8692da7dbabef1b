#include "lab/replay.h"

#include "base/redact.h"

#include <inttypes.h>

static void add(struct strings *words, const char *option, const char *value)
{
    if (value && strcmp(value, "--") == 0)
        strings_adopt(words, xformat("%s=%s", option, value));
    else if (value)
        STRINGS_ADD(words, option, value);
}

static void add_each(struct strings *words, const char *option, const struct strings *values)
{
    for (size_t i = 0; i < values->count; i++)
        add(words, option, values->items[i]);
}

static void add_integer(struct strings *words, const char *option, int64_t value, const char *unit)
{
    AUTO_FREE char *text = xformat("%" PRId64 "%s", value, unit);
    add(words, option, value ? text : NULL);
}

static void add_duration(struct strings *words, const char *option, int64_t value, int64_t usual)
{
    if (value != usual)
        add(words, option, format_duration(value).text);
}

void replay_add_subject_options(const struct trial *trial, struct strings *words)
{
    const struct sandbox_settings *sandbox = &trial->sandbox;
    add(words, "--backend", sandbox->backend ? backend_names[sandbox->backend] : NULL);
    add(words, "--image", sandbox->image);
    add_each(words, "--mount", &sandbox->mounts);
    add_each(words, "--writable", &sandbox->writable);
    add_each(words, "--env", &sandbox->env);
    add(words, "--gpus", sandbox->gpus);
    add_each(words, "--docker-arg", &sandbox->docker_args);
    add(words, "--cuda", sandbox->cuda ? cuda_setting_names[sandbox->cuda] : NULL);
    add(words, "--watch", trial->watch_torch ? "torch" : NULL);
    if (trial->simulate_pin)
        strings_add(words, "--simulate-pin");
    if (trial->trace_cuda)
        strings_add(words, "--trace-cuda");
    add(words, "--data", trial->data);
    add_integer(words, "--stop-after", trial->stop_after_batches, "batches");
    add_duration(words, "--stop-after", trial->stop_after_time, 0);
}

static void add_limits(const struct limits *limits, struct strings *words)
{
    if (limits->shm != SHM_AMPLE)
        add(words, "--shm", limits_format_shm(limits).text);
    add_integer(words, "--nofile", limits->nofile, "");
    if (limits->memory)
        add(words, "--memory", format_size_flag(limits->memory).text);
    add_integer(words, "--pids", limits->pids, "");
    AUTO_FREE char *cpus = xformat("%g", (double)limits->cpus / CPU_PERIOD_US);
    add(words, "--cpus", limits->cpus > 0 ? cpus : NULL);
}

static void add_expectation(const struct expectation *expectation, struct strings *words)
{
    AUTO_TEXT struct text outcomes = {0};
    for (int outcome = OUTCOME_OK; outcome >= 0; outcome--) {
        if (expectation->outcomes & OUTCOME_BIT(outcome))
            text_addf(&outcomes, "%s%s", outcomes.length ? "," : "", outcome_names[outcome]);
    }
    add(words, "--expect", outcomes.data);
    add(words, "--expect-cause", expectation->cause);
    add_each(words, "--expect-output", &expectation->outputs);
    add_each(words, "--twin", &expectation->twin);
}

char *replay_line(const struct trial *trial, const struct expectation *expectation)
{
    struct trial usual = trial_defaults();
    AUTO_STRINGS struct strings words = {0};
    STRINGS_ADD(&words, "loaderlab", "run");
    add_limits(&trial->sandbox.limits, &words);
    replay_add_subject_options(trial, &words);
    add_each(&words, "--damage", &trial->damage);
    add_each(&words, "--fault", &trial->faults);
    add_integer(&words, "--seed", trial->seed, "");
    if (trial->check)
        strings_add(&words, "--check");
    add_each(&words, "--same-as", &trial->control_command);
    if (trial->unique)
        strings_add(&words, "--unique");
    add_duration(&words, "--stall", trial->stall, usual.stall);
    add_duration(&words, "--grace", trial->grace, usual.grace);
    add_duration(&words, "--timeout", trial->timeout, usual.timeout);
    add_expectation(expectation, &words);
    strings_add(&words, "--");
    strings_extend(&words, &trial->command);
    return redact_shell_line(&words);
}
