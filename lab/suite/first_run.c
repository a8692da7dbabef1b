#include "lab/suite/first_run.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/numbers.h"
#include "lab/evidence/saves.h"
#include "lab/spec/options.h"
#include "lab/suite/data_files.h"
#include "lab/suite/fetches.h"
#include "lab/suite/loaders.h"

#include <inttypes.h>

/* A job that ends within the first two is run whole. Any other is cut to some seconds of batches.
 */
enum {
    LOOK_BATCHES = 200,
    LOOK_SECONDS = 60,
    SLOW_START_SECONDS = 300,
    CUT_BATCHES_MIN = 12,
    CUT_BATCHES_MAX = 50,
    CUT_SECONDS = 10,
};

struct look {
    struct spec spec;
    struct evidence evidence;
    struct record *record;
};

#define AUTO_LOOK CLEANUP(look_free)

struct learner {
    struct subject *subject;
    const struct suite_settings *settings;
    struct runner *runner;
    struct strings options;  /* chosen for every trial */
    struct strings features; /* beyond those of its loaders */
};

static void look_free(struct look *look)
{
    record_free(look->record);
    evidence_free(&look->evidence);
    spec_free(&look->spec);
    *look = (struct look){0};
}

static void learner_free(struct learner *learner)
{
    strings_free(&learner->options);
    strings_free(&learner->features);
}

/* Takes ownership of `value`. */
static void set_found(struct learner *learner, const char *name, char *value)
{
    strings_adopt(&learner->subject->variables, xformat("LOADERLAB_FOUND_%s=%s", name, value));
    free(value);
}

static void set_found_list(struct learner *learner, const char *name, const struct strings *words)
{
    struct text line = {0};
    for (size_t i = 0; i < words->count; i++)
        text_addf(&line, "%s ", words->items[i]);
    set_found(learner, name, text_take(&line));
}

/* What it leaves behind does not keep faults from being tried. */
static bool went_well(const struct look *look)
{
    return outcome_is_finished(look->record->outcome) || look->record->outcome == OUTCOME_LEAK;
}

static int run_look(const struct learner *learner, struct look *look, const char *const *more,
                    bool may_start_warm, struct error *err)
{
    look_free(look);
    AUTO_STRINGS struct strings words = {0};
    strings_extend(&words, &learner->options);
    strings_extend(&words, &learner->settings->options);
    strings_add_all(&words, more);
    struct spec *spec = &look->spec;
    *spec = spec_defaults();
    if (spec_apply(spec, &words, err) < 0)
        return -1;
    spec->quiet = spec->is_first_run = spec->sandbox.is_rehearsal = true;
    spec->may_start_warm = may_start_warm;
    spec->data = learner->settings->common->data;
    strings_extend(&spec->command, &learner->settings->common->command);
    look->evidence.spec = spec;
    look->record = runner_gather(learner->runner, &look->evidence, err);
    return look->record ? 0 : -1;
}

/* `more` are further options, and NULL ends them. */
static int take_look(const struct learner *learner, struct look *look, const char *const *more,
                     struct error *err)
{
    if (run_look(learner, look, more, !learner->settings->cold, err) < 0)
        return -1;
    if (went_well(look) || !look->record->started_warm)
        return 0;
    if (run_look(learner, look, more, false, err) < 0)
        return -1;
    if (went_well(look))
        warm_note_mismatch(&learner->runner->warm, true);
    return 0;
}

static char *tell_failure(const struct look *look)
{
    AUTO_FREE char *last = last_line_of(look->record->output_tail);
    return xformat("(%s): %.400s; its output ends: %.400s", outcome_names[look->record->outcome],
                   look->record->summary, last);
}

static bool has_own_cut(const struct learner *learner)
{
    const struct stop_after *stop = &learner->settings->common->stop_after;
    return stop->batches || stop->time;
}

static int look_with_bounds(const struct learner *learner, struct look *look, int batches,
                            int seconds, struct error *err)
{
    AUTO_FREE char *count = xformat("--stop-after=%dbatches", batches),
                   *time = xformat("--stop-after=%ds", seconds);
    return take_look(learner, look,
                     (const char *const[]){has_own_cut(learner) ? NULL : count, time, NULL}, err);
}

static int look_first(const struct learner *learner, struct look *look, struct error *err)
{
    if (look_with_bounds(learner, look, LOOK_BATCHES, LOOK_SECONDS, err) < 0)
        return -1;
    const struct history *history = &look->evidence.trial.launch.history;
    bool is_slow = history->ending == END_STOP_AFTER && history->batches < CUT_BATCHES_MIN;
    return is_slow && !has_own_cut(learner)
               ? look_with_bounds(learner, look, CUT_BATCHES_MIN, SLOW_START_SECONDS, err)
               : 0;
}

static bool may_simulate_gpu(const struct learner *learner)
{
    const struct spec *common = learner->settings->common;
    return !machine_has_gpu() && common->sandbox.cuda == CUDA_UNSET && !common->trace_cuda;
}

/* A script is not to blame for what only goes wrong under our hooks, and limits and signals can
 * still be tried on it. `look` stays unless that is so. */
static int look_unwatched_if_needed(struct learner *learner, struct look *look, struct error *err)
{
    const struct account *account = &look->evidence.trial.account;
    const json_t *failure = account_find_note(account, "failure");
    if (!failure && (went_well(look) || !account_find_note(account, "loader")))
        return 0;
    AUTO_FREE char *reason =
        failure ? xstrdup(json_get_string(failure, "text")) : tell_failure(look);
    AUTO_LOOK struct look unwatched = {0};
    strings_add(&learner->options, "--watch=none");
    if (look_first(learner, &unwatched, err) < 0)
        return -1;
    if (!went_well(&unwatched) || unwatched.spec.watch != WATCH_NONE) {
        free(take_pointer(&learner->options.items[--learner->options.count]));
        return 0;
    }
    strings_adopt(
        &learner->subject->found,
        xformat("It is not watched, since loaderlab cannot follow its loader: %s", reason));
    look_free(look);
    *look = unwatched;
    look->evidence.spec = &look->spec;
    unwatched = (struct look){0};
    return 0;
}

/* A script that names its device fails at once on a CI runner. */
static int look_with_gpu_if_needed(struct learner *learner, struct look *look, struct error *err)
{
    const char *output = look->record->output_tail;
    if (look->record->outcome != OUTCOME_ERROR || !may_simulate_gpu(learner) ||
        (!strcasestr(output, "cuda") && !strcasestr(output, "gpu") && !strstr(output, "NVIDIA")))
        return 0;
    strings_add(&learner->options, "--simulate-cuda");
    strings_add(&learner->subject->found,
                "It fails without a GPU, so every trial has a simulated one.");
    return look_first(learner, look, err);
}

static void choose_cut(struct learner *learner, const struct history *history)
{
    if (has_own_cut(learner)) {
        strings_add(&learner->features, "is-cut");
        return;
    }
    double span = history->last_line_at - history->first_batch_at;
    double in_time = span > 0 ? CUT_SECONDS * (double)history->batches / span : CUT_BATCHES_MAX;
    int64_t cut = greater((int64_t)fmin(in_time, CUT_BATCHES_MAX), CUT_BATCHES_MIN);
    bool is_long = history->ending == END_STOP_AFTER ||
                   (span > 2 * CUT_SECONDS && history->batches > RUN_ON_BATCHES * cut);
    if (!is_long)
        return;
    AUTO_FREE char *limit =
        history->batches ? xformat("%" PRId64 "batches", cut) : xformat("%ds", LOOK_SECONDS);
    strings_adopt(&learner->options, xformat("--stop-after=%s", limit));
    strings_add(&learner->features, "is-cut");
    strings_adopt(&learner->subject->found,
                  xformat("The job is long, so trials are cut as by --stop-after %s.", limit));
}

/* A fault that never fires, and the feature that a matching call shows. */
struct counter {
    const char *feature, *fault;
};

enum {
    COUNTERS = 3
};

static const struct counter read_counters[COUNTERS] = {
    {"read-calls", "read:delay=1ms:path="},
    {"worker-reads", "read:delay=1ms:who=worker:path="},
    {"reads-in-epochs", "read:delay=1ms:after=begin:path="},
};
static const struct counter gpu_counters[COUNTERS] = {
    {"cuda-device", "cudaMemcpyAsync:delay=1ms"},
    {"allocates-on-device", "cudaMalloc:delay=1ms"},
    {"sets-device", "cudaSetDevice:delay=1ms"},
};

/* A further run, which counts calls. */
struct count {
    const struct learner *learner;
    const struct counter *counters; /* NULL if it is not to be run */
    const char *glob, *option;
    struct look look;
};

static void count_free(struct count *count)
{
    look_free(&count->look);
}

static int run_count(void *context, size_t index, struct error *err)
{
    struct count *count = ((struct count **)context)[index];
    if (!count->counters)
        return 0;
    AUTO_STRINGS struct strings words = {0};
    for (size_t i = 0; i < COUNTERS; i++)
        strings_adopt(&words, xformat("--fault=%s%s:when=" WHEN_NEVER, count->counters[i].fault,
                                      count->glob));
    STRINGS_ADD(&words, count->option);
    return take_look(count->learner, &count->look, (const char *const *)words.items, err);
}

/* A run that failed does not show that a call is never made. `if_unknown` then decides. */
static void learn_calls(struct learner *learner, const struct count *count, bool if_unknown)
{
    const struct record *record = count->look.record;
    for (size_t i = 0; count->counters && i < COUNTERS; i++) {
        if (went_well(&count->look)
                ? record->faults.items[record->faults.count - COUNTERS + i].calls > 0
                : if_unknown)
            strings_add(&learner->features, count->counters[i].feature);
    }
}

static char *tell_files(const struct data_files *files, const char *noun)
{
    return xformat("%zu %s%s%s%s%s", files->count, *files->suffix ? "." : "", files->suffix,
                   *files->suffix ? " " : "", noun, files->count == 1 ? "" : "s");
}

static void learn_data(struct learner *learner, const struct data_files *files, bool is_given)
{
    if (!files->place) {
        if (is_given)
            set_found(
                learner, "NO_DATA",
                xstrdup("it read no file of --data: name what it reads, and not another copy"));
        strings_add(&learner->subject->found,
                    is_given ? "It read no file of --data."
                             : "None of the files that it read looks like data.");
        return;
    }
    set_found(learner, "DATA", xstrdup(files->place));
    set_found(learner, "EXAMPLE", xstrdup(files->example));
    set_found(learner, "FILES", xstrdup(files->glob));
    STRINGS_ADD(&learner->features, files->is_nested ? NULL : "flat-data");
    AUTO_FREE char *read = tell_files(files, "file");
    strings_adopt(&learner->subject->found,
                  xformat("Its data is %s, of which it read %s.", files->place, read));
}

/* Few datasets fill a page, so a further run has pages of one key. */
static int learn_paging(struct learner *learner, const struct execution *first, struct error *err)
{
    const struct requests *requests = &first->launch.history.requests;
    if (requests->next_pages)
        STRINGS_ADD(&learner->features, "lists", "fills-pages");
    if (requests->next_pages || !requests->lists)
        return 0;
    AUTO_LOOK struct look look = {0};
    if (take_look(learner, &look, (const char *const[]){"--page-size=1", NULL}, err) < 0)
        return -1;
    const struct execution *paged = &look.evidence.trial;
    AUTO_FREE char *failure = went_well(&look) ? NULL : tell_failure(&look);
    if (failure)
        set_found(
            learner, "PAGING_FAILURE",
            xformat("--page-size 1: the script cannot take this, even with no fault %s", failure));
    else if (paged->launch.history.requests.next_pages)
        strings_add(&learner->features, "lists");
    else if (paged->launch.history.ending == END_EXIT &&
             paged->account.delivered < first->account.delivered)
        set_found(learner, "PAGING_FAILURE",
                  xstrdup("--page-size 1: the script reads only the first page of a listing, so it "
                          "would lose all but 1,000 objects of a larger dataset"));
    return 0;
}

static int learn_fetches(struct learner *learner, const struct look *first,
                         const struct data_files *objects, struct error *err)
{
    const struct requests *requests = &first->evidence.trial.launch.history.requests;
    struct strings *found = &learner->subject->found;
    set_found(learner, "SERVE",
              xstrdup(first->spec.sandbox.serve ? first->spec.sandbox.serve : ""));
    if (!objects->place) {
        strings_add(found,
                    first->spec.sandbox.serve
                        ? "It fetched nothing from --serve: have it read $LOADERLAB_URL/PATH "
                          "or s3://data/PATH."
                        : "The family remote is left out: if it can read from S3 or a URL, "
                          "give --serve DIR.");
        return 0;
    }
    struct fetch_habits habits = fetch_habits_of(requests, objects->glob);
    strings_add(&learner->features, "fetches");
    STRINGS_ADD(&learner->features, habits.reads_ranges ? "ranges" : NULL);
    STRINGS_ADD(&learner->features, habits.probes ? "probes" : NULL);
    STRINGS_ADD(&learner->features, is_directory(objects->place) ? NULL : "proxied");
    set_found(learner, "OBJECTS", xstrdup(objects->glob));
    set_found(learner, "OBJECT_EXAMPLE", xstrdup(objects->example));
    set_found(learner, "FETCHED_BYTES", xformat("%" PRId64, requests->bytes));
    AUTO_FREE char *fetched = tell_files(objects, "object");
    strings_adopt(found,
                  xformat("It %sfetched %s%s from %s, %s.", objects->is_listed ? "listed and " : "",
                          requests->total > (int64_t)requests->count ? "at least " : "", fetched,
                          objects->place, habits.reads_ranges ? "in ranges" : "each at once"));
    return learn_paging(learner, &first->evidence.trial, err);
}

static void learn_gpu(struct learner *learner, const struct count *count)
{
    const struct look *look = &count->look;
    set_found(learner, "GPU", xstrdup(count->option));
    if (strcmp(record_cause(look->record), "cuda-after-fork") == 0)
        strings_add(&learner->features, "fails-on-gpu");
    AUTO_FREE char *failure = went_well(look) ? NULL : tell_failure(look);
    if (failure)
        set_found(learner, "GPU_FAILURE",
                  xformat("%s GPU: the script cannot take this, even with no fault %s",
                          machine_has_gpu() ? "a" : "a simulated", failure));
    else if (strings_contain(&learner->features, "cuda-device"))
        strings_add(&learner->subject->found, machine_has_gpu()
                                                  ? "It uses the GPU."
                                                  : "It uses a GPU if there is one, so the CUDA "
                                                    "and pin scenarios give it a simulated one.");
}

static int learn_by_counting(struct learner *learner, const struct look *first, bool is_torch,
                             struct error *err)
{
    AUTO_DATA_FILES struct data_files files =
        data_files_find(&first->spec, &first->evidence.trial, learner->settings->out);
    AUTO_DATA_FILES struct data_files objects =
        data_files_find_fetched(&first->spec, &first->evidence.trial);
    bool is_fetched =
        objects.place && (!files.place || (!first->spec.data && objects.weight >= files.weight));
    bool has_gpu = is_torch && (machine_has_gpu() || may_simulate_gpu(learner));
    CLEANUP(count_free)
    struct count reads = {learner, files.place && !is_fetched ? read_counters : NULL,
                          .glob = files.glob};
    CLEANUP(count_free)
    struct count gpu = {learner, has_gpu ? gpu_counters : NULL, .glob = "",
                        .option = machine_has_gpu() ? "--cuda=real" : "--simulate-cuda"};
    struct count *counts[] = {&reads, &gpu};
    if (pool_run(&learner->runner->pool, ARRAY_LENGTH(counts), run_count, counts, err) < 0)
        return -1;
    if (!(is_fetched ? objects : files).is_listed)
        strings_add(&learner->features, "names-shards");
    if (is_fetched)
        strings_add(&learner->features, "fetched-data");
    else
        learn_data(learner, &files, first->spec.data);
    if (learn_fetches(learner, first, &objects, err) < 0)
        return -1;
    learn_calls(learner, &reads, true);
    learn_calls(learner, &gpu, false); /* its scenarios are skips that tell of the failure */
    if (has_gpu)
        learn_gpu(learner, &gpu);
    return 0;
}

static void learn_checkpoints(struct learner *learner, const struct history *history)
{
    const struct save *first = saves_find_checkpoint(history, 0);
    const struct save *second = first ? saves_find_checkpoint(history, first->batch) : NULL;
    set_found(learner, "FIRST_SAVE", xformat("%" PRId64, first ? first->batch : 0));
    set_found(learner, "SECOND_SAVE", xformat("%" PRId64, second ? second->batch : 0));
    if (!first)
        return;
    strings_add(&learner->features, "checkpoints");
    strings_adopt(&learner->subject->found,
                  xformat("It saves %s after batch %" PRId64 ", so the family resume kills it and "
                          "starts it again.",
                          basename(first->path), first->batch));
}

static int learn_from(struct learner *learner, const struct look *first, struct error *err)
{
    const struct execution *run = &first->evidence.trial;
    const struct history *history = &run->launch.history;
    AUTO_LOADERS struct loaders loaders = loaders_of(run);
    strings_adopt(&learner->subject->found, loaders_describe(&loaders, run));
    choose_cut(learner, history);
    learn_checkpoints(learner, history);
    set_found(learner, "EPOCH_END", xformat("%" PRId64, loaders.first_epoch_end));
    if (!went_well(first)) {
        strings_add(&learner->features, "fails-by-itself");
        AUTO_FREE char *failure = tell_failure(first);
        strings_adopt(
            &learner->subject->found,
            xformat("It fails with no fault at all, so no fault is tried until that is mended %s",
                    failure));
    } else if (learn_by_counting(learner, first, strings_contain(&loaders.frameworks, "PyTorch"),
                                 err) < 0) {
        return -1;
    }
    char *starts = warm_describe(&learner->runner->warm);
    if (starts)
        strings_adopt(&learner->subject->found, starts);
    strings_extend(&learner->features, &loaders.features);
    set_found_list(learner, "FEATURES", &learner->features);
    set_found_list(learner, "FRAMEWORKS", &loaders.frameworks);
    set_found_list(learner, "OPTIONS", &learner->options);
    set_found(learner, "BATCHES", xformat("%" PRId64, history->batches));
    set_found(learner, "EPOCH_BATCHES", xformat("%" PRId64, loaders.epoch_batches));
    set_found(learner, "BATCH_BYTES", xformat("%" PRId64, loaders.batch_bytes));
    set_found(learner, "MEMORY", xformat("%" PRId64, history->private_peak));
    set_found(learner, "RANKS", xformat("%zu", loaders.ranks));
    return 0;
}

static bool may_lack_store(const struct look *look)
{
    static const char *const signs[] = {"LOADERLAB_URL", "s3://", "NoCredentialsError",
                                        "EndpointConnectionError"};
    for (size_t i = 0; !look->spec.sandbox.serve && i < ARRAY_LENGTH(signs); i++) {
        if (strstr(look->record->output_tail, signs[i]))
            return true;
    }
    return false;
}

int first_run_learn(struct subject *subject, const struct suite_settings *settings,
                    struct runner *runner, struct error *err)
{
    CLEANUP(learner_free)
    struct learner learner = {.subject = subject, .settings = settings, .runner = runner};
    AUTO_LOOK struct look first = {0};
    if (settings->common->command.count == 0) {
        set_found(&learner, "OBSTACLE", xstrdup("no command was given after --"));
        return 0;
    }
    if (look_first(&learner, &first, err) < 0 ||
        look_with_gpu_if_needed(&learner, &first, err) < 0 ||
        look_unwatched_if_needed(&learner, &first, err) < 0)
        return -1;
    enum outcome outcome = first.record->outcome;
    if (outcome == OUTCOME_UNSUPPORTED) {
        set_found(&learner, "OBSTACLE", xstrdup(first.record->summary));
        return 0;
    }
    /* Before any loader has begun, that is more likely a mistyped command than a finding. */
    if (!went_well(&first) &&
        (outcome == OUTCOME_INCONCLUSIVE || first.evidence.trial.account.lines == 0)) {
        AUTO_FREE char *failure = tell_failure(&first);
        return error_set(err, ERROR_INPUT, "it does not pass with no fault %s%s", failure,
                         may_lack_store(&first) ? ". A trial has no network: give --serve DIR"
                                                : "");
    }
    return learn_from(&learner, &first, err);
}
