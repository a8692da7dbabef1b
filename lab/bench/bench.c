#include "lab/bench/bench.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/interrupt.h"
#include "base/machine.h"
#include "base/progress.h"
#include "lab/bench/contender.h"
#include "lab/bench/photos.h"
#include "lab/bench/timings.h"

#include <inttypes.h>
#include <sys/utsname.h>

enum {
    RESULT_SCHEMA = 1,
    /* Enough for each worker to have filled, and given up, every buffer that it will use. */
    MEMORY_BATCHES_PER_WORKER = 6,
};

struct row {
    const struct contender *contender;
    json_t *json; /* it has a `reason` once the subject is out */
    struct timings timings;
};

struct meeting {
    const struct bench *bench;
    struct strings photos;
    char *scratch;
    struct row *rows;
    size_t row_count;
    int64_t rounds, runs;
    json_t *backend;
    struct progress progress;
};

static void meeting_free(struct meeting *meeting)
{
    progress_clear(&meeting->progress);
    for (size_t i = 0; i < meeting->row_count; i++) {
        json_decref(meeting->rows[i].json);
        timings_free(&meeting->rows[i].timings);
    }
    free(meeting->rows);
    json_decref(meeting->backend);
    strings_free(&meeting->photos);
    cleanup_temporary_directory(&meeting->scratch);
}

static bool is_out(const struct row *row)
{
    return json_object_get(row->json, "reason");
}

static void add_row(struct meeting *meeting, const struct contender *contender)
{
    meeting->rows = xrealloc(meeting->rows, meeting->row_count + 1, sizeof *meeting->rows);
    meeting->rows[meeting->row_count++] =
        (struct row){.contender = contender,
                     .json = json_pack("{ss ss}", "name", contender->name, "status", "measured")};
}

static int choose_rows(struct meeting *meeting, struct error *err)
{
    const struct strings *names = &meeting->bench->subjects;
    for (const struct contender *each = contenders; names->count == 0 && each->name; each++)
        add_row(meeting, each);
    for (size_t i = 0; i < names->count; i++) {
        const struct contender *contender = contender_find(names->items[i], err);
        if (!contender)
            return -1;
        add_row(meeting, contender);
    }
    return 0;
}

static int check_request(const struct bench *bench, struct error *err)
{
    if (bench->samples <= bench->warm_up * bench->batch)
        return error_set(err, ERROR_INPUT,
                         "%" PRId64 " samples leave nothing to time after a warm-up of %" PRId64
                         " batches of %" PRId64 "; raise --samples",
                         bench->samples, bench->warm_up, bench->batch);
    AUTO_FREE char *python = bench->python ? program_find(bench->python) : NULL;
    if (bench->python && !python)
        return error_set(err, ERROR_INPUT, "--python: there is no program %s", bench->python);
    return 0;
}

static void take_answer(struct meeting *meeting, struct row *row, const struct heat *heat,
                        const json_t *answer)
{
    static const char *const kept[] = {"status", "reason", "version", "pss_peak_bytes",
                                       "pss_without_files_peak_bytes"};
    for (size_t i = 0; i < ARRAY_LENGTH(kept); i++)
        json_copy_member(row->json, kept[i], answer, kept[i]);
    if (is_out(row))
        return;
    if (json_get_integer(answer, "shm_peak_bytes") >= json_get_integer(row->json, "shm_peak_bytes"))
        json_copy_member(row->json, "shm_peak_bytes", answer, "shm_peak_bytes");
    if (!meeting->backend)
        meeting->backend = json_incref(json_object_get(answer, "backend"));
    if (!heat->measures_memory)
        timings_add(&row->timings, answer, (size_t)meeting->bench->warm_up);
}

/* Every other round runs backwards, so that a drift in the machine's speed favours nobody. */
static int run_round(struct meeting *meeting, const struct heat *heat, struct error *err)
{
    for (size_t i = 0; i < meeting->row_count; i++) {
        struct row *row = &meeting->rows[meeting->rounds % 2 ? meeting->row_count - 1 - i : i];
        progress_update(&meeting->progress, meeting->runs++, row->contender->name);
        if (is_out(row))
            continue;
        AUTO_JSON json_t *answer = contender_run(row->contender, heat, err);
        if (!answer || interrupt_check(err) < 0)
            return -1;
        take_answer(meeting, row, heat, answer);
    }
    return 0;
}

/* It also shows who is missing, and brings the subjects' programs into the page cache. */
static int measure_memory(struct meeting *meeting, struct error *err)
{
    const struct bench *bench = meeting->bench;
    int64_t enough = MEMORY_BATCHES_PER_WORKER * bench->workers * bench->batch;
    AUTO_FREE char *folder = xformat("%s/short", meeting->scratch);
    struct heat heat = {bench, meeting->scratch, folder,
                        enough < bench->samples ? enough : bench->samples, .measures_memory = true};
    if (photos_repeat(&meeting->photos, heat.samples, folder, err) < 0)
        return -1;
    return run_round(meeting, &heat, err);
}

static int measure_speed(struct meeting *meeting, int64_t started, struct error *err)
{
    const struct bench *bench = meeting->bench;
    AUTO_FREE char *folder = xformat("%s/photos", meeting->scratch);
    struct heat heat = {bench, meeting->scratch, folder, bench->samples, .measures_memory = false};
    if (photos_repeat(&meeting->photos, heat.samples, folder, err) < 0)
        return -1;
    for (int64_t last_round = 0; meeting->rounds < bench->rounds; meeting->rounds++) {
        int64_t now = clock_now();
        if (bench->budget && meeting->rounds > 0 && now + last_round > started + bench->budget)
            break;
        if (run_round(meeting, &heat, err) < 0)
            return -1;
        last_round = clock_now() - now;
    }
    return 0;
}

static json_t *name_processor(void)
{
    AUTO_FCLOSE FILE *file = fopen("/proc/cpuinfo", "re");
    char name[128];
    for (char line[256]; file && fgets(line, sizeof line, file);)
        if (sscanf(line, "model name : %127[^\n]", name) == 1)
            return json_text(name);
    return json_null();
}

static json_t *describe_machine(const struct meeting *meeting)
{
    struct utsname system;
    uname(&system);
    return json_pack("{ss sO? so so so si}", "loaderlab", LOADERLAB_VERSION, "backend",
                     meeting->backend, "kernel", json_text(system.release), "machine",
                     json_text(system.machine), "processor", name_processor(), "cpus",
                     machine_cpus());
}

static json_t *describe_meeting(const struct meeting *meeting)
{
    const struct bench *bench = meeting->bench;
    const struct row *first = meeting->rows;
    json_t *rows = json_array();
    for (const struct row *row = first; row < first + meeting->row_count; row++) {
        if (!is_out(row))
            json_object_update_new(
                row->json, timings_json(&row->timings,
                                        row == first || is_out(first) ? NULL : &first->timings));
        json_array_append(rows, row->json);
    }
    json_t *work =
        json_pack("{so sI sI sI sI sI sI}", "photos", json_text(bench->photos), "files",
                  (json_int_t)meeting->photos.count, "samples", (json_int_t)bench->samples, "batch",
                  (json_int_t)bench->batch, "size", (json_int_t)bench->size, "workers",
                  (json_int_t)bench->workers, "warm_up", (json_int_t)bench->warm_up);
    return json_pack("{si so sI so so}", "schema", RESULT_SCHEMA, "work", work, "rounds",
                     (json_int_t)meeting->rounds, "subjects", rows, "environment",
                     describe_machine(meeting));
}

json_t *bench_run(const struct bench *bench, struct error *err)
{
    int64_t started = clock_now();
    interrupt_catch();
    CLEANUP(meeting_free) struct meeting meeting = {.bench = bench};
    if (check_request(bench, err) < 0 || choose_rows(&meeting, err) < 0 ||
        photos_find(bench->photos, &meeting.photos, err) < 0 ||
        !(meeting.scratch = directory_make_temporary(err)))
        return NULL;
    meeting.progress = progress_start("runs", (bench->rounds + 1) * (int64_t)meeting.row_count);
    if (measure_memory(&meeting, err) < 0 || measure_speed(&meeting, started, err) < 0)
        return NULL;
    return describe_meeting(&meeting);
}
