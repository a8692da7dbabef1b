#include "lab/describe.h"

#include "base/machine.h"
#include "base/redact.h"
#include "lab/replay.h"
#include "lab/trace/trace.h"
#include "reports/record.h"

#include <sys/utsname.h>
#include <time.h>

enum {
    OUTPUT_TAIL_BYTES = 8192,
    LISTED_DAMAGE_MAX = 1000,
};

static const char *fidelity(const struct trial *trial, const struct faults *faults)
{
    if (trial->simulate_pin || execution_cuda(trial, faults) == CUDA_STAND_IN ||
        trace_uses_empty_driver(trial, faults))
        return "simulated";
    for (size_t i = 0; i < faults->count; i++) {
        if (actions[faults->items[i].action].forced)
            return "injected";
    }
    return "real";
}

static json_t *describe_limits(const struct limits *limits)
{
    json_t *object = json_object();
    if (limits->shm != SHM_AMPLE)
        json_object_set_new(object, "shm", json_string(limits_format_shm(limits).text));
    if (limits->nofile)
        json_object_set_new(object, "nofile", json_integer(limits->nofile));
    if (limits->memory)
        json_object_set_new(object, "memory", json_string(format_size_flag(limits->memory).text));
    if (limits->pids)
        json_object_set_new(object, "pids", json_integer(limits->pids));
    if (limits->cpus > 0)
        json_object_set_new(object, "cpus", json_real((double)limits->cpus / CPU_PERIOD_US));
    return object;
}

static json_t *describe_environment(const struct trial *trial, const struct faults *faults)
{
    struct utsname system;
    uname(&system);
    char started[32];
    strftime(started, sizeof started, "%FT%TZ", gmtime_r(&(time_t){time(NULL)}, &(struct tm){0}));
    AUTO_FREE char *directory = get_current_dir_name();
    enum cuda_setting cuda = execution_cuda(trial, faults);
    return json_pack("{ss ss so ss ss si ss? so ss}", "loaderlab", LOADERLAB_VERSION, "backend",
                     backend_names[trial->sandbox.backend], "image",
                     json_text(trial->sandbox.image), "kernel", system.release, "machine",
                     system.machine, "cpus", machine_cpus(), "cuda",
                     cuda ? cuda_setting_names[cuda] : NULL, "directory", json_text(directory),
                     "started", started);
}

json_t *describe_trial(const struct trial *trial, const struct faults *faults,
                       const struct expectation *expectation)
{
    json_t *record = json_record_new();
    AUTO_FREE char *replay = replay_line(trial, expectation);
    json_object_set_new(record, "fidelity", json_string(fidelity(trial, faults)));
    json_object_set_new(record, "command", json_texts(&trial->command));
    json_object_set_new(record, "limits", describe_limits(&trial->sandbox.limits));
    json_object_set_new(record, "replay", json_text(replay));
    json_object_set_new(record, "environment", describe_environment(trial, faults));
    for (size_t i = 0; i < trial->faults.count; i++)
        json_array_append_new(json_object_get(record, "faults"),
                              json_pack("{so sb si si sn sb}", "spec",
                                        json_text(trial->faults.items[i]), "fired", false, "count",
                                        0, "calls", 0, "first_at_s", "asynchronous", false));
    return record;
}

void describe_execution(const struct execution *execution, const struct text *output,
                        json_t *record)
{
    const struct launch_result *launch = &execution->launch;
    if (launch->backend != BACKEND_AUTO)
        json_object_set_new(json_object_get(record, "environment"), "backend",
                            json_string(backend_names[launch->backend]));
    for (size_t i = 0; i < launch->damage.count && i < LISTED_DAMAGE_MAX; i++)
        json_array_append_new(json_object_get(record, "damage"),
                              json_pack("{so ss}", "path", json_text(launch->damage.files[i].path),
                                        "kind", launch->damage.files[i].kind));
    AUTO_FREE char *tail = redact_tail(output, OUTPUT_TAIL_BYTES);
    json_object_set_new(record, "output_tail", json_string(tail));
}
