#include "lab/bench/run.h"

#include "base/clock.h"
#include "base/numbers.h"
#include "base/resources.h"
#include "lab/run/runner.h"
#include "lab/subjects/python.h"

#include <inttypes.h>

#define STALL (60 * SECOND)
#define TIMEOUT (SECOND * 24 * 60 * 60)

static bool is_python(const char *program)
{
    return ends_with(program, ".py");
}

static int add_program(struct strings *command, const char *name, struct error *err)
{
    const char *folder = is_python(name) ? "share/loaderlab/bench" : "libexec/loaderlab";
    AUTO_FREE char *relative = xformat("%s/%s", folder, name);
    char *path = resource_path(relative, err);
    if (path)
        strings_adopt(command, path);
    return path ? 0 : -1;
}

static int add_python(struct spec *spec, const char *environment, const char *given,
                      struct error *err)
{
    AUTO_FREE char *python = python_find(environment, given, err);
    if (!python)
        return -1;
    STRINGS_ADD(&spec->command, python, "-B");
    /* A build tree has the package beside the command; an installed Python has its own. */
    struct error absent;
    AUTO_FREE char *packages = resource_path("python", &absent);
    const char *others = getenv("PYTHONPATH");
    if (packages)
        strings_adopt(&spec->sandbox.env, xformat("PYTHONPATH=%s%s%s", packages, others ? ":" : "",
                                                  others ? others : ""));
    return 0;
}

static int plan_trial(struct spec *spec, const struct subject_info *subject,
                      const struct bench_work *work, const char *answer, struct error *err)
{
    const struct bench_settings *settings = work->settings;
    int64_t shm = subject->bench.shm;
    spec->stall = STALL;
    spec->timeout = TIMEOUT;
    spec->sandbox.backend = settings->backend;
    strings_add(&spec->sandbox.writable, work->scratch);
    /* With no sandbox a size cannot be set, which matters only to the row that is about it. */
    if (shm && (settings->backend != BACKEND_NONE || shm < GIB))
        spec->sandbox.limits = (struct limits){.shm = SHM_SIZED, .shm_bytes = shm};
    if ((is_python(subject->bench.program) &&
         add_python(spec, subject->environment, settings->python, err) < 0) ||
        add_program(&spec->command, subject->bench.program, err) < 0)
        return -1;
    STRINGS_ADD(&spec->command, subject->bench.variant, work->folder);
    const int64_t numbers[] = {settings->batch, settings->size, settings->workers};
    for (size_t i = 0; i < ARRAY_LENGTH(numbers); i++)
        strings_adopt(&spec->command, xformat("%" PRId64, numbers[i]));
    strings_add(&spec->command, answer);
    return 0;
}

static char *printable(const char *bytes)
{
    struct text text = {0};
    text_add_printable(&text, bytes, strlen(bytes), false);
    return text_take(&text);
}

/* Frees the reason. */
static void give_up(struct bench_row *row, enum bench_status status, char *reason)
{
    row->status = status;
    row->reason = printable(reason);
    free(reason);
}

static void check_end(const struct record *record, struct bench_row *row)
{
    AUTO_FREE char *last_line = last_line_of(record->output_tail);
    if (record->outcome == OUTCOME_UNSUPPORTED)
        give_up(row, BENCH_SKIPPED, xstrdup(record->summary));
    else if (!record->exit.present || record->exit.status != 0)
        give_up(row, BENCH_FAILED,
                xformat("%s: %s", record->summary, *last_line ? last_line : "it said nothing"));
}

/* Removes the file, so that the next subject cannot be credited with it. */
static json_t *take_json(const char *path)
{
    json_t *value = json_load_file(path, 0, NULL);
    unlink(path);
    return value;
}

static struct epoch_times read_answer(const char *path, struct bench_row *row)
{
    AUTO_JSON json_t *answer = take_json(path);
    struct epoch_times epoch = {.cpu_seconds = json_get_number(answer, "cpu_s")};
    size_t i;
    const json_t *batch;
    json_array_foreach (json_object_get(answer, "batches"), i, batch) {
        values_add(&epoch.seconds, json_number_value(json_array_get(batch, 0)));
        values_add(&epoch.samples, json_number_value(json_array_get(batch, 1)));
    }
    if (!row->version && *json_get_string(answer, "version"))
        row->version = printable(json_get_string(answer, "version"));
    return epoch;
}

static struct memory read_memory(const char *path)
{
    AUTO_JSON json_t *answer = take_json(path);
    return (struct memory){.whole = json_get_integer(answer, "pss_peak_bytes"),
                           .without_files =
                               json_get_integer(answer, "pss_without_files_peak_bytes")};
}

/* DALI fills its last batch up. */
static void check_whole(const struct epoch_times *epoch, const struct bench_work *work,
                        struct bench_row *row)
{
    int64_t count = (int64_t)epoch->samples.count, size = work->settings->batch, samples = 0;
    for (int64_t i = 0; i < count; i++)
        samples += (int64_t)epoch->samples.items[i];
    if (count != (work->samples + size - 1) / size || samples < work->samples ||
        samples > count * size)
        give_up(row, BENCH_FAILED,
                xformat("it delivered %" PRId64 " of %" PRId64 " samples, in %" PRId64 " batches",
                        samples, work->samples, count));
}

int bench_run_once(const struct subject_info *subject, const struct bench_work *work,
                   struct bench_row *row, struct error *err)
{
    AUTO_FREE char *answer_path = xformat("%s/answer.json", work->scratch);
    AUTO_FREE char *memory_path = xformat("%s/memory.json", work->scratch);
    AUTO_SPEC struct spec spec = spec_defaults();
    if (work->measures_memory) {
        if (add_program(&spec.command, "bench-memory", err) < 0)
            return -1;
        strings_add(&spec.command, memory_path);
    }
    AUTO_FREE char *advice =
        is_python(subject->bench.program) ? python_advice(subject->name) : NULL;
    spec.install_advice = advice;
    spec.quiet = true;
    spec.seeks_peaks = work->measures_memory;
    spec.watch = WATCH_NONE; /* its digests would be timed too */
    AUTO_EVIDENCE struct evidence evidence = {.spec = &spec};
    AUTO_RECORD struct record *record =
        plan_trial(&spec, subject, work, answer_path, err) < 0 ? NULL : run_trial(&evidence, err);
    if (!record) {
        if (err->kind != ERROR_UNSUPPORTED)
            return -1;
        give_up(row, BENCH_SKIPPED, xstrdup(err->message));
        return 0;
    }
    CLEANUP(epoch_times_free) struct epoch_times epoch = read_answer(answer_path, row);
    epoch.process_seconds = record->seconds;
    struct memory memory = read_memory(memory_path);
    check_end(record, row);
    if (row->status == BENCH_MEASURED)
        check_whole(&epoch, work, row);
    if (row->status != BENCH_MEASURED)
        return 0;
    row->backend = index_of(backend_names, record->environment.backend);
    row->shm_peak = greater(row->shm_peak, record->shm_peak_bytes);
    if (work->measures_memory)
        row->pss_peak = memory;
    else
        timings_add(&row->timings, &epoch, (size_t)work->settings->warm_up);
    return 0;
}
