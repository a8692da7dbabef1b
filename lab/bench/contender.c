#include "lab/bench/contender.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/names.h"
#include "base/resources.h"
#include "faults/history.h"
#include "lab/execution.h"
#include "lab/peers.h"

#include <inttypes.h>

#define STALL (60 * SECOND)
#define TIMEOUT (SECOND * 24 * 60 * 60)
#define GET_TORCH "run ci/peers torch, or pip install torch torchvision"

const struct contender contenders[] = {
    {"reference", "bench-reference", "processes", .shm = GIB},
    {"reference-1m", "bench-reference", "processes", .shm = MIB},
    {"reference-threads", "bench-reference", "threads", .shm = GIB},
    {"reference-python", "with_loaderlab.py", "-", .shm = GIB, .environment = "torch",
     .remedy = "pip install loaderlab and cffi"},
    {"ceiling", "bench-ceiling", "-", .shm = 0},
    {"dali", "with_dali.py", "-", .environment = "dali",
     .remedy = "run ci/peers dali, or install nvidia-dali-python from conda-forge"},
    {"torch-torchvision", "with_torch.py", "torchvision", .environment = "torch",
     .remedy = GET_TORCH},
    {"torch-pillow", "with_torch.py", "pillow", .environment = "torch", .remedy = GET_TORCH},
    {0},
};

const struct contender *contender_find(const char *name, struct error *err)
{
    AUTO_STRINGS struct strings names = {0};
    for (const struct contender *contender = contenders; contender->name; contender++) {
        if (strcmp(contender->name, name) == 0)
            return contender;
        strings_add(&names, contender->name);
    }
    names_refuse(&names, name, "a subject", err);
    return NULL;
}

static char *find_python(const struct bench *bench, const char *environment)
{
    if (bench->python)
        return xstrdup(bench->python);
    AUTO_FREE char *python = peer_python(environment);
    return access(python, X_OK) == 0 ? take_pointer(&python) : xstrdup("python3");
}

static int add_program(struct strings *command, const char *name, struct error *err)
{
    const char *folder = ends_with(name, ".py") ? "share/loaderlab/bench" : "libexec/loaderlab";
    AUTO_FREE char *relative = xformat("%s/%s", folder, name);
    char *path = resource_path(relative, err);
    if (path)
        strings_adopt(command, path);
    return path ? 0 : -1;
}

static void add_python(struct trial *trial, const struct contender *contender,
                       const struct bench *bench)
{
    strings_adopt(&trial->command, find_python(bench, contender->environment));
    strings_add(&trial->command, "-B");
    /* A build tree has the package beside the command; an installed Python has its own. */
    struct error absent;
    AUTO_FREE char *packages = resource_path("python", &absent);
    const char *others = getenv("PYTHONPATH");
    if (packages)
        strings_adopt(&trial->sandbox.env, xformat("PYTHONPATH=%s%s%s", packages, others ? ":" : "",
                                                   others ? others : ""));
}

static int plan_trial(struct trial *trial, const struct contender *contender,
                      const struct heat *heat, const char *answer, struct error *err)
{
    const struct bench *bench = heat->bench;
    trial->stall = STALL;
    trial->timeout = TIMEOUT;
    trial->sandbox.backend = bench->backend;
    strings_add(&trial->sandbox.writable, heat->scratch);
    /* With no sandbox a size cannot be set, which matters only to the row that is about it. */
    if (contender->shm && (bench->backend != BACKEND_NONE || contender->shm < GIB))
        trial->sandbox.limits = (struct limits){.shm = SHM_SIZED, .shm_bytes = contender->shm};
    if (contender->environment)
        add_python(trial, contender, bench);
    if (add_program(&trial->command, contender->program, err) < 0)
        return -1;
    STRINGS_ADD(&trial->command, contender->variant, heat->folder);
    const int64_t numbers[] = {bench->batch, bench->size, bench->workers};
    for (size_t i = 0; i < ARRAY_LENGTH(numbers); i++)
        strings_adopt(&trial->command, xformat("%" PRId64, numbers[i]));
    strings_add(&trial->command, answer);
    return 0;
}

static json_t *withdrawal(const char *status, const char *reason)
{
    return json_pack("{ss so}", "status", status, "reason", json_text(reason));
}

static char *last_words(const struct execution *execution)
{
    AUTO_TEXT struct text output = {0};
    execution_read_output(execution, &output);
    AUTO_FREE char *line = last_line_of(text_get(&output));
    return xstrdup(*line ? line : "it said nothing");
}

/* NULL if it ended well. */
static json_t *explain_end(const struct contender *contender, const struct execution *execution)
{
    const json_t *history = execution->launch.history, *exit = history_first(history, "exit");
    const char *end = json_get_string(history_first(history, "end"), "reason");
    int64_t status = json_get_integer(exit, "status"), signal = json_get_integer(exit, "signal");
    bool ended = strcmp(end, END_EXIT) == 0;
    if (ended && status == 0 && signal == 0)
        return NULL;
    bool is_missing = ended && status == ERROR_UNSUPPORTED && contender->remedy;
    AUTO_FREE char *said = last_words(execution);
    AUTO_FREE char *reason =
        is_missing
            ? xformat("%s: %s, or name your interpreter with --python", said, contender->remedy)
        : !ended ? xformat("it did not finish (%s): %s", end, said)
        : signal ? xformat("it died of signal %" PRId64 ": %s", signal, said)
                 : xformat("it ended with status %" PRId64 ": %s", status, said);
    return withdrawal(is_missing ? "skipped" : "failed", reason);
}

static json_t *take_json(const char *path)
{
    json_t *value = json_load_file(path, 0, NULL);
    unlink(path);
    return value;
}

/* NULL if the answer is of the whole epoch. DALI fills its last batch up. */
static json_t *explain_shortfall(const json_t *answer, const struct heat *heat)
{
    const json_t *batches = json_object_get(answer, "batches");
    int64_t count = (int64_t)json_array_size(batches), size = heat->bench->batch, samples = 0;
    for (int64_t i = 0; i < count; i++)
        samples += json_integer_value(json_array_get(json_array_get(batches, (size_t)i), 1));
    if (count == (heat->samples + size - 1) / size && samples >= heat->samples &&
        samples <= count * size)
        return NULL;
    AUTO_FREE char *reason =
        xformat("it delivered %" PRId64 " of %" PRId64 " samples, in %" PRId64 " batches", samples,
                heat->samples, count);
    return withdrawal("failed", reason);
}

json_t *contender_run(const struct contender *contender, const struct heat *heat, struct error *err)
{
    AUTO_FREE char *answer_path = xformat("%s/answer.json", heat->scratch);
    AUTO_FREE char *memory_path = xformat("%s/memory.json", heat->scratch);
    AUTO_TRIAL struct trial trial = trial_defaults();
    if (heat->measures_memory) {
        if (add_program(&trial.command, "bench-memory", err) < 0)
            return NULL;
        strings_add(&trial.command, memory_path);
    }
    if (plan_trial(&trial, contender, heat, answer_path, err) < 0)
        return NULL;

    const struct faults none = {0};
    AUTO_EXECUTION struct execution execution = {0};
    if (sandbox_check(&trial.sandbox, &none, false, err) < 0 ||
        execution_run(&trial, &none, EXECUTION_TRIAL, &execution, err) < 0)
        return err->kind == ERROR_UNSUPPORTED ? withdrawal("skipped", err->message) : NULL;
    AUTO_JSON json_t *answer = take_json(answer_path);
    AUTO_JSON json_t *memory = take_json(memory_path);
    json_t *problem = explain_end(contender, &execution);
    if (problem || (problem = explain_shortfall(answer, heat)))
        return problem;
    json_object_update(answer, memory);
    json_object_set(answer, "shm_peak_bytes",
                    json_object_get(history_first(execution.launch.history, "end"), "shm_peak"));
    json_object_set_new(answer, "backend", json_string(backend_names[execution.launch.backend]));
    return take_pointer(&answer);
}
