#include "lab/fit/fit.h"

#include "base/clock.h"
#include "base/machine.h"
#include "base/numbers.h"
#include "base/progress.h"
#include "lab/run/runner.h"

#include <inttypes.h>

/* Long enough for workers to make this many batches, within bounds. */
#define PAUSE_BATCHES 32
#define PAUSE_MIN_S 1.0
#define PAUSE_MAX_S 60.0

struct fitting {
    struct spec spec; /* borrows all but its faults */
    const struct fit_options *options;
    struct fit_result *result;
    struct runner runner;
    size_t pauses;                         /* the last of the faults: one for each rank */
    int64_t least_delivered, most_skipped; /* with ample space */
    pthread_mutex_t lock;                  /* for the last of the result's sizes, and `progress` */
    struct progress progress;
    struct error *err;
};

static void fitting_free(struct fitting *fitting)
{
    strings_free(&fitting->spec.faults);
    runner_free(&fitting->runner);
}

static struct record *run_once(struct fitting *fitting, struct error *err)
{
    AUTO_RECORD struct record *record = runner_run(&fitting->runner, &fitting->spec, err);
    if (record && record->outcome == OUTCOME_UNSUPPORTED) {
        error_set(err, ERROR_UNSUPPORTED, "%s", record->summary);
        return NULL;
    }
    return take_pointer(&record);
}

static struct record *run_ample(struct fitting *fitting)
{
    struct fit_result *result = fitting->result;
    AUTO_RECORD struct record *record = run_once(fitting, fitting->err);
    if (record && result->pause && record->outcome == OUTCOME_NOT_FIRED) {
        /* A subject that writes its ledger without waiting for the go-ahead cannot be paused. */
        for (; fitting->pauses; fitting->pauses--)
            free(take_pointer(&fitting->spec.faults.items[--fitting->spec.faults.count]));
        result->pause = 0;
        record_free(record);
        record = run_once(fitting, fitting->err);
    }
    if (record && record->verdict != VERDICT_PASS) {
        error_set(fitting->err, ERROR_SYSTEM,
                  "the command does not pass even with ample /dev/shm: %.300s. To see why: %.600s",
                  record->summary, record->replay);
        return NULL;
    }
    if (record && record->shm_peak_bytes > result->peak)
        result->peak = record->shm_peak_bytes;
    return take_pointer(&record);
}

/* A loader needs most when its queues are full while the consumer holds two batches. Sooner or
 * later a long training run gets there; a short trial has to be taken there. */
static void plan_pause(struct fitting *fitting, const struct record *record)
{
    double batches = (double)record->batches;
    double each = (record->seconds - record->first_batch_s) / batches;
    double seconds = fmin(fmax(each * fmin(batches, PAUSE_BATCHES), PAUSE_MIN_S), PAUSE_MAX_S);
    fitting->result->pause = (int64_t)ceil(seconds) * SECOND;
    AUTO_FREE char *pause =
        xformat("batch:delay=%s:when=2", format_duration(fitting->result->pause).text);
    size_t before = fitting->spec.faults.count;
    for (size_t i = 0; i < record->ranks.count; i++) {
        const struct record_rank *rank = &record->ranks.items[i];
        if (rank->batches > 2 && *rank->name && !rank->name[strspn(rank->name, "0123456789")])
            strings_adopt(&fitting->spec.faults, xformat("%s:rank=%s", pause, rank->name));
    }
    if (fitting->spec.faults.count == before)
        strings_add(&fitting->spec.faults, pause);
    fitting->pauses = fitting->spec.faults.count - before;
}

/* Samples are compared if the subject repeats itself, whether or not --check was given. */
static struct record *run_checked(struct fitting *fitting, const struct record *plain)
{
    if (fitting->spec.check || plain->samples.delivered == 0)
        return run_ample(fitting);
    fitting->spec.check = true;
    struct record *record = run_ample(fitting);
    if (record || fitting->err->kind != ERROR_SYSTEM)
        return record;
    fitting->spec.check = false;
    fprintf(fitting->options->log, "%8s  does not pass --check, so samples are only counted\n",
            "ample");
    return run_ample(fitting);
}

/* Why a size at which it finished is too small all the same, or NULL. */
static const char *find_shortfall(const struct fitting *fitting, const struct record *record)
{
    if (record->samples.skipped > fitting->most_skipped)
        return "it skipped samples that it delivers with ample space";
    return record->samples.delivered < fitting->least_delivered
               ? "it delivered fewer samples than with ample space"
               : NULL;
}

static int measure_peak(struct fitting *fitting)
{
    fitting->spec.seeks_peaks = true;
    AUTO_RECORD struct record *plain = run_ample(fitting);
    if (!plain)
        return -1;
    strings_extend(&fitting->result->command, &plain->command);
    /* What it does in any case is no fault of the size. */
    if (plain->outcome != OUTCOME_LEAK)
        fitting->spec.expect.outcomes &= ~OUTCOME_BIT(OUTCOME_LEAK);
    if (!fitting->options->no_pause && plain->batches > 2)
        plan_pause(fitting, plain);
    AUTO_RECORD struct record *second = run_checked(fitting, plain);
    if (!second)
        return -1;
    fitting->most_skipped = greater(plain->samples.skipped, second->samples.skipped);
    const struct stop_after *stop = &fitting->spec.stop_after;
    /* A comparison finds loss by itself, and how far a run gets before its stop may vary. */
    if (!fitting->spec.check && !stop->time && !stop->batches &&
        plain->samples.delivered == second->samples.delivered)
        fitting->least_delivered = plain->samples.delivered;
    fprintf(fitting->options->log, "%8s  used at most %s\n", "ample",
            format_size(fitting->result->peak).text);
    return 0;
}

static int try_size(void *context, size_t index, struct error *err)
{
    (void)index;
    struct fitting *fitting = context;
    struct fit_size *size = &fitting->result->sizes[fitting->result->size_count - 1];
    AUTO_RECORD struct record *record = run_once(fitting, err);
    if (!record)
        return -1;
    const char *shortfall =
        record->verdict == VERDICT_PASS ? find_shortfall(fitting, record) : NULL;
    bool passed = record->verdict == VERDICT_PASS && !shortfall;
    if (shortfall)
        record_set_text(&record->summary, "%s", shortfall);
    pthread_mutex_lock(&fitting->lock);
    if (passed)
        progress_update(&fitting->progress, ++size->passed, NULL);
    else if (!size->failure)
        size->failure = take_pointer(&record);
    pthread_mutex_unlock(&fitting->lock);
    return passed ? 0 : POOL_ENOUGH;
}

/* What a command leaves behind as it dies is graver than its death, but says less of the size. */
static const char *describe_failure(const struct record *failure)
{
    for (size_t i = 0; failure->outcome == OUTCOME_LEAK && i < failure->findings.count; i++) {
        const struct record_finding *finding = &failure->findings.items[i];
        if (finding->outcome == OUTCOME_ERROR || finding->outcome == OUTCOME_KILLED)
            return finding->text;
    }
    return failure->summary;
}

static int probe(void *context, int64_t bytes)
{
    struct fitting *fitting = context;
    struct fit_result *result = fitting->result;
    result->sizes = xrealloc(result->sizes, ++result->size_count, sizeof *result->sizes);
    struct fit_size *size = &result->sizes[result->size_count - 1];
    *size = (struct fit_size){.bytes = bytes};
    fitting->spec.sandbox.limits.shm = SHM_SIZED;
    fitting->spec.sandbox.limits.shm_bytes = bytes;
    struct short_text label = format_size_flag(bytes);
    fitting->progress = progress_start(label.text, result->repeat);
    int ran =
        pool_run(&fitting->runner.pool, (size_t)result->repeat, try_size, fitting, fitting->err);
    progress_clear(&fitting->progress);
    if (ran < 0)
        return -1;
    if (size->failure)
        fprintf(fitting->options->log, "%8s  failed in run %" PRId64 ": %s\n", label.text,
                size->passed + 1, describe_failure(size->failure));
    else
        fprintf(fitting->options->log, "%8s  passed %" PRId64 " of %" PRId64 "\n", label.text,
                size->passed, size->passed);
    return !size->failure;
}

int fit_run(const struct spec *spec, const struct fit_options *options, struct fit_result *result,
            struct error *err)
{
    if (spec->sandbox.backend == BACKEND_NONE)
        return error_set(err, ERROR_UNSUPPORTED,
                         "fit needs a sandbox to size /dev/shm; inside a container, loaderlab "
                         "doctor --workers N --batch-shape SHAPE gives an estimate");
    result->repeat = options->repeat;
    CLEANUP(fitting_free)
    struct fitting fitting = {*spec, options, result, .lock = PTHREAD_MUTEX_INITIALIZER,
                              .err = err};
    fitting.spec.expect.outcomes =
        OUTCOME_BIT(OUTCOME_OK) | OUTCOME_BIT(OUTCOME_SKIPPED) | OUTCOME_BIT(OUTCOME_LEAK);
    fitting.spec.faults = (struct strings){0};
    strings_extend(&fitting.spec.faults, &spec->faults);
    fitting.spec.quiet = true;

    int64_t largest = machine_memory() / 2 / MIB * MIB;
    if (runner_start(&fitting.runner, options->jobs, spec, err) < 0 || measure_peak(&fitting) < 0 ||
        fit_search(result->peak, largest, probe, &fitting, &result->bounds) < 0)
        return -1;
    if (!result->bounds.passes)
        return error_set(err, ERROR_SYSTEM,
                         "no size up to %s passes every time, so the command fails for another "
                         "reason",
                         format_size(largest).text);
    return 0;
}
