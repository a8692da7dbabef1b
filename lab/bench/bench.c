#include "lab/bench/bench.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/interrupt.h"
#include "base/numbers.h"
#include "base/progress.h"
#include "lab/bench/photos.h"
#include "lab/bench/run.h"
#include "lab/subjects/python.h"

#include <inttypes.h>

enum {
    /* Enough for each worker to have filled, and given up, every buffer that it will use. */
    MEMORY_BATCHES_PER_WORKER = 6,
};

struct bench_state {
    const struct bench_settings *settings;
    struct bench_result *result;
    struct subject_catalog catalog;
    struct strings photos;
    char *scratch;
    int64_t runs;
    struct progress progress;
};

static void bench_state_free(struct bench_state *state)
{
    progress_clear(&state->progress);
    subject_catalog_free(&state->catalog);
    strings_free(&state->photos);
    cleanup_temporary_directory(&state->scratch);
}

static int choose_rows(struct bench_state *state, struct error *err)
{
    if (subject_catalog_load(&state->catalog, err) < 0)
        return -1;
    AUTO_STRINGS struct strings names = {0};
    strings_extend(&names, &state->settings->subjects);
    if (names.count == 0)
        subject_catalog_names(&state->catalog, SUBJECT_FOR_BENCH, &names);
    struct bench_result *result = state->result;
    result->rows = xcalloc(names.count, sizeof *result->rows);
    for (size_t i = 0; i < names.count; i++) {
        if (!subject_catalog_find(&state->catalog, SUBJECT_FOR_BENCH, names.items[i], err))
            return -1;
        result->rows[result->count++].name = xstrdup(names.items[i]);
    }
    return 0;
}

static int check_settings(const struct bench_settings *settings, struct error *err)
{
    if (settings->samples <= settings->warm_up * settings->batch)
        return error_set(err, ERROR_INPUT,
                         "%" PRId64 " samples leave nothing to time after a warm-up of %" PRId64
                         " batches of %" PRId64 "; raise --samples",
                         settings->samples, settings->warm_up, settings->batch);
    AUTO_FREE char *python = settings->python ? python_find("", settings->python, err) : NULL;
    return settings->python && !python ? -1 : 0;
}

/* Every other round runs backwards, so that a drift in the machine's speed favours nobody. */
static int run_round(struct bench_state *state, const struct bench_work *work, struct error *err)
{
    struct bench_result *result = state->result;
    for (size_t i = 0; i < result->count; i++) {
        struct bench_row *row = &result->rows[result->rounds % 2 ? result->count - 1 - i : i];
        progress_update(&state->progress, state->runs++, row->name);
        if (row->status != BENCH_MEASURED)
            continue;
        if (bench_run_once(subject_catalog_get(&state->catalog, row->name), work, row, err) < 0 ||
            interrupt_check(err) < 0)
            return -1;
    }
    return 0;
}

/* It also shows who is missing, and brings the subjects' programs into the page cache. */
static int measure_memory(struct bench_state *state, struct error *err)
{
    const struct bench_settings *settings = state->settings;
    int64_t enough = MEMORY_BATCHES_PER_WORKER * settings->workers * settings->batch;
    AUTO_FREE char *folder = xformat("%s/short", state->scratch);
    struct bench_work work = {settings, state->scratch, folder, lesser(enough, settings->samples),
                              .measures_memory = true};
    if (photos_repeat(&state->photos, work.samples, folder, err) < 0)
        return -1;
    return run_round(state, &work, err);
}

static int measure_speed(struct bench_state *state, int64_t started, struct error *err)
{
    const struct bench_settings *settings = state->settings;
    struct bench_result *result = state->result;
    AUTO_FREE char *folder = xformat("%s/photos", state->scratch);
    struct bench_work work = {settings, state->scratch, folder, settings->samples,
                              .measures_memory = false};
    if (photos_repeat(&state->photos, work.samples, folder, err) < 0)
        return -1;
    for (int64_t last_round = 0; result->rounds < settings->rounds; result->rounds++) {
        int64_t now = clock_now();
        if (settings->budget && result->rounds > 0 && now + last_round > started + settings->budget)
            break;
        if (run_round(state, &work, err) < 0)
            return -1;
        last_round = clock_now() - now;
    }
    for (size_t i = 1; i < result->count && result->rows->status == BENCH_MEASURED; i++)
        timings_compare(&result->rows[i].timings, &result->rows->timings);
    return 0;
}

int bench_run(const struct bench_settings *settings, struct bench_result *result, struct error *err)
{
    int64_t started = clock_now();
    interrupt_catch();
    CLEANUP(bench_state_free) struct bench_state state = {.settings = settings, .result = result};
    if (check_settings(settings, err) < 0 || choose_rows(&state, err) < 0 ||
        photos_find(settings->photos, &state.photos, err) < 0 ||
        !(state.scratch = directory_make_temporary(err)))
        return -1;
    result->settings = settings;
    result->files = (int64_t)state.photos.count;
    state.progress = progress_start("runs", (settings->rounds + 1) * (int64_t)result->count);
    return measure_memory(&state, err) < 0 ? -1 : measure_speed(&state, started, err);
}
