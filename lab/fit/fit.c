#include "lab/fit/fit.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/machine.h"
#include "base/progress.h"
#include "lab/fit/search.h"
#include "reports/record.h"

#include <inttypes.h>
#include <math.h>

/* Long enough for workers to make this many batches, within bounds. */
#define PAUSE_BATCHES 32
#define PAUSE_MIN_S 1.0
#define PAUSE_MAX_S 60.0

struct fitting {
    struct trial trial; /* borrows all but its faults */
    const struct fit_options *options;
    struct expectation expectation;
    int64_t peak, pause;
    json_t *sizes;
    struct error *err;
};

static void fitting_free(struct fitting *fitting)
{
    strings_free(&fitting->trial.faults);
    json_decref(fitting->sizes);
}

static json_t *run_trial(const struct fitting *fitting)
{
    AUTO_JSON json_t *record = trial_run(&fitting->trial, &fitting->expectation, fitting->err);
    if (record && record_outcome(record) == OUTCOME_UNSUPPORTED) {
        error_set(fitting->err, ERROR_UNSUPPORTED, "%s", json_get_string(record, "summary"));
        return NULL;
    }
    return take_pointer(&record);
}

static json_t *run_ample(struct fitting *fitting)
{
    AUTO_JSON json_t *record = run_trial(fitting);
    if (record && fitting->pause && record_outcome(record) == OUTCOME_NOT_FIRED) {
        /* A subject that writes its ledger without waiting for the go-ahead cannot be paused. */
        free(fitting->trial.faults.items[--fitting->trial.faults.count]);
        fitting->trial.faults.items[fitting->trial.faults.count] = NULL;
        fitting->pause = 0;
        json_decref(record);
        record = run_trial(fitting);
    }
    if (record && record_verdict(record) != VERDICT_PASS) {
        error_set(fitting->err, ERROR_SYSTEM,
                  "the command does not pass even with ample /dev/shm: %.300s. To see why: %.600s",
                  json_get_string(record, "summary"), json_get_string(record, "replay"));
        return NULL;
    }
    if (json_get_integer(record, "shm_peak_bytes") > fitting->peak)
        fitting->peak = json_get_integer(record, "shm_peak_bytes");
    return take_pointer(&record);
}

/* A loader needs most when its queues are full while the consumer holds two batches. Sooner or
 * later a long training run gets there; a short trial has to be taken there. */
static void plan_pause(struct fitting *fitting, const json_t *record)
{
    double batches = (double)json_get_integer(record, "batches");
    double each =
        (json_get_number(record, "seconds") - json_get_number(record, "first_batch_s")) / batches;
    double seconds = fmin(fmax(each * fmin(batches, PAUSE_BATCHES), PAUSE_MIN_S), PAUSE_MAX_S);
    fitting->pause = (int64_t)ceil(seconds) * SECOND;
    strings_adopt(&fitting->trial.faults,
                  xformat("batch:delay=%s:when=2", format_duration(fitting->pause).text));
}

static int measure_peak(struct fitting *fitting)
{
    AUTO_JSON json_t *plain = run_ample(fitting);
    if (!plain)
        return -1;
    /* What it does in any case is no fault of the size. */
    if (record_outcome(plain) != OUTCOME_LEAK)
        fitting->expectation.outcomes &= ~OUTCOME_BIT(OUTCOME_LEAK);
    if (!fitting->options->no_pause && json_get_integer(plain, "batches") > 2)
        plan_pause(fitting, plain);
    AUTO_JSON json_t *second = run_ample(fitting);
    if (!second)
        return -1;
    fprintf(fitting->options->log, "%8s  used at most %s\n", "ample",
            format_size(fitting->peak).text);
    return 0;
}

static void note_size(struct fitting *fitting, int64_t bytes, int64_t passed, const json_t *failure)
{
    json_t *size = json_pack("{sI sI}", "bytes", (json_int_t)bytes, "passed", (json_int_t)passed);
    json_array_append_new(fitting->sizes, size);
    fprintf(fitting->options->log, "%8s  ", format_size_flag(bytes).text);
    if (!failure) {
        fprintf(fitting->options->log, "passed %" PRId64 " of %" PRId64 "\n", passed, passed);
        return;
    }
    fprintf(fitting->options->log, "failed in run %" PRId64 ": %s\n", passed + 1,
            json_get_string(failure, "outcome"));
    static const char *const members[] = {"outcome", "summary", "replay"};
    for (size_t i = 0; i < ARRAY_LENGTH(members); i++)
        json_object_set(size, members[i], json_object_get(failure, members[i]));
}

static int probe(void *context, int64_t bytes)
{
    struct fitting *fitting = context;
    fitting->trial.sandbox.limits.shm = SHM_SIZED;
    fitting->trial.sandbox.limits.shm_bytes = bytes;
    struct short_text label = format_size_flag(bytes);
    struct progress progress = progress_start(label.text, fitting->options->repeat);
    for (int64_t passed = 0; passed < fitting->options->repeat; passed++) {
        progress_update(&progress, passed, NULL);
        AUTO_JSON json_t *record = run_trial(fitting);
        progress_clear(&progress);
        if (!record)
            return -1;
        if (record_verdict(record) != VERDICT_PASS) {
            note_size(fitting, bytes, passed, record);
            return 0;
        }
    }
    note_size(fitting, bytes, fitting->options->repeat, NULL);
    return 1;
}

static json_t *describe(const struct fitting *fitting, const struct fit_bounds *bounds)
{
    AUTO_FREE char *flag = xformat("--shm-size=%s", format_size_flag(bounds->passes).text);
    AUTO_FREE char *volume = xformat("volumes:\n"
                                     "  - name: shm\n"
                                     "    emptyDir:\n"
                                     "      medium: Memory\n"
                                     "      sizeLimit: %" PRId64 "Mi\n"
                                     "containers:\n"
                                     "  - name: train\n"
                                     "    volumeMounts:\n"
                                     "      - name: shm\n"
                                     "        mountPath: /dev/shm\n",
                                     bounds->passes / MIB);
    return json_pack("{si so sI so sI sI sf ss ss sO}", "schema", 1, "command",
                     json_texts(&fitting->trial.command), "shm_bytes", (json_int_t)bounds->passes,
                     "fails_at_bytes", bounds->fails ? json_integer(bounds->fails) : json_null(),
                     "shm_peak_bytes", (json_int_t)fitting->peak, "repeat",
                     (json_int_t)fitting->options->repeat, "pause_s", to_seconds(fitting->pause),
                     "docker", flag, "kubernetes", volume, "sizes", fitting->sizes);
}

json_t *fit_run(const struct trial *trial, const struct fit_options *options, struct error *err)
{
    if (trial->sandbox.backend == BACKEND_NONE) {
        error_set(err, ERROR_UNSUPPORTED,
                  "fit needs a sandbox to size /dev/shm; inside a container, loaderlab doctor "
                  "--workers N --batch-shape SHAPE gives an estimate");
        return NULL;
    }
    AUTO_REMOVE char *controls = directory_make_temporary(err);
    if (!controls)
        return NULL;
    CLEANUP(fitting_free)
    struct fitting fitting = {
        .trial = *trial, .options = options, .sizes = json_array(), .err = err};
    fitting.expectation.outcomes =
        OUTCOME_BIT(OUTCOME_OK) | OUTCOME_BIT(OUTCOME_SKIPPED) | OUTCOME_BIT(OUTCOME_LEAK);
    fitting.trial.faults = (struct strings){0};
    strings_extend(&fitting.trial.faults, &trial->faults);
    fitting.trial.controls = controls;
    fitting.trial.watch_torch |= !options->no_pause;

    struct fit_bounds bounds;
    int64_t largest = machine_memory() / 2 / MIB * MIB;
    if (measure_peak(&fitting) < 0 ||
        fit_search(fitting.peak, largest, probe, &fitting, &bounds) < 0)
        return NULL;
    if (!bounds.passes) {
        error_set(err, ERROR_SYSTEM,
                  "no size up to %s passes every time, so the command fails for another reason",
                  format_size(largest).text);
        return NULL;
    }
    return describe(&fitting, &bounds);
}

void fit_add_text(struct text *text, const json_t *result)
{
    int64_t repeat = json_get_integer(result, "repeat");
    int64_t fails = json_get_integer(result, "fails_at_bytes");
    text_addf(text, "It fits in %s of /dev/shm: %" PRId64 " of %" PRId64 " runs passed",
              format_size(json_get_integer(result, "shm_bytes")).text, repeat, repeat);
    if (fails)
        text_addf(text, ", and it failed in %s.\n", format_size(fails).text);
    else
        text_add(text, ", and nothing smaller is tried.\n");
    if (json_get_number(result, "pause_s") > 0)
        text_addf(text,
                  "Each run paused the consumer for %g s, so that the loader's queues filled.\n",
                  json_get_number(result, "pause_s"));
    else
        text_add(text, "The consumer was not paused, so a slower training step may need more.\n");
    text_addf(text, "\ndocker run %s ...\n\n# Kubernetes, in the pod's spec:\n%s\n",
              json_get_string(result, "docker"), json_get_string(result, "kubernetes"));
    text_add(text, "What it uses of this counts against the container's memory limit.\n");
}
