/* loaderlab load: drives the reference loader as a training loop would. */
#include "base/clock.h"
#include "base/files.h"
#include "base/interrupt.h"
#include "base/json.h"
#include "base/units.h"
#include "cli/dataset_options.h"
#include "cli/load/checkpoint.h"
#include "cli/load/consumer.h"
#include "cli/load/cuda_first.h"
#include "cli/options.h"

#include <inttypes.h>

enum {
    RESULT_SCHEMA = 1,
    MAX_SIDE = 8192,
};

/* Each in the order of its enumeration. */
static const char *const modes[] = {"auto", "fork", "spawn", "thread", "inline", NULL};
static const char *const transports[] = {"auto", "memfd", "posix", "anonymous", NULL};
static const char *const augments[] = {"train", "eval", "none", "auto", NULL};
static const char *const interpolations[] = {"bilinear", "bicubic", NULL};
static const char *const dtypes[] = {"float32", "uint8", "float16", "bfloat16", NULL};
static const char *const layouts[] = {"nchw", "nhwc", NULL};
static const char *const on_bads[] = {"error", "skip", NULL};
static const char *const cuda_firsts[] = {"no", "init", "init-and-fork", NULL};

struct request {
    ll_options loader;
    struct dataset_options *dataset;
    struct consumer_options consumer;
    enum cuda_first cuda_first;
    const char *json_path, *resume_path, *checkpoint_path;
    bool resumes_checkpoint;
};

static int option_int32(const struct option_spec *spec, const char *value, struct error *err)
{
    int64_t number = 0;
    struct option_spec wide = *spec;
    wide.target = &number;
    int result = option_integer(&wide, value, err);
    *(int32_t *)spec->target = (int32_t)number;
    return result;
}

static int option_int32_flag(const struct option_spec *spec, const char *value, struct error *err)
{
    (void)value, (void)err;
    *(int32_t *)spec->target = 1;
    return 0;
}

static int option_sides(const struct option_spec *spec, const char *value, struct error *err)
{
    const char *cross = strchrnul(value, 'x');
    AUTO_FREE char *first = xstrndup(value, (size_t)(cross - value));
    int64_t height, width;
    if (parse_integer(first, 1, MAX_SIDE, &height, err) < 0 ||
        parse_integer(*cross ? cross + 1 : first, 1, MAX_SIDE, &width, err) < 0)
        return -1;
    ll_options *loader = spec->target;
    loader->size = (int32_t)height;
    loader->width = (int32_t)width;
    return 0;
}

static int option_fraction(const struct option_spec *spec, const char *value, struct error *err)
{
    return parse_fraction(value, spec->target, err);
}

static int option_milliseconds(const struct option_spec *spec, const char *value, struct error *err)
{
    int64_t duration = 0;
    if (option_duration(&(struct option_spec){.target = &duration}, value, err) < 0)
        return -1;
    if (duration > INT32_MAX * MILLISECOND)
        return error_set(err, ERROR_INPUT, "%s is too long; 0 means no limit", value);
    *(int32_t *)spec->target = (int32_t)((duration + MILLISECOND - 1) / MILLISECOND);
    return 0;
}

static struct arguments parse(const struct command *self, int argc, char **argv,
                              struct request *request)
{
    ll_options *loader = &request->loader;
    struct consumer_options *consumer = &request->consumer;
    const struct option_spec data[] = {
        OPTIONS_DATASET(request->dataset),
        {"batch", "N", "samples in a batch (64)", option_int32, &loader->batch_size, .min = 1,
         .max = 1 << 20, .heading = "What is delivered"},
        {"size", "N|HxW", "the side of a finished image, or its height and width (224)",
         option_sides, .target = loader},
        {"augment", "KIND", "the transform (auto: train with --shuffle, else eval)", option_choice,
         &loader->augment, .choices = augments},
        {"interpolation", "KIND", "how images are resized (bilinear)", option_choice,
         &loader->interpolation, .choices = interpolations},
        {"crop-fraction", "F", "how much of the resized image eval keeps (0.875)", option_fraction,
         .target = &loader->crop_fraction},
        {"dtype", "TYPE", "the type of a pixel (float32)", option_choice, &loader->dtype,
         .choices = dtypes},
        {"layout", "LAYOUT", "the order of the axes (nchw)", option_choice, &loader->layout,
         .choices = layouts},
        {"exif-orientation", NULL, "turn photos as their EXIF data says", option_int32_flag,
         .target = &loader->exif_orientation},
        {"scaled-decode", NULL, "decode large JPEGs smaller: faster, with other pixels",
         option_int32_flag, .target = &loader->scaled_decode},
        {"device", "DEVICE", "cpu, cuda or cuda:N (cpu)", option_string, .target = &loader->device},
        {"epochs", "N", "how many epochs (1)", option_integer, &consumer->epochs, .min = 1,
         .max = INT32_MAX},
        {"seed", "N", "decides the order and the augmentation (0)", option_integer, &loader->seed,
         .max = INT64_MAX},
        {"shuffle", NULL, "a new order in each epoch", option_int32_flag,
         .target = &loader->shuffle},
        {"drop-last", NULL, "leave out a last batch that is not full", option_int32_flag,
         .target = &loader->drop_last},
        {"rank", "N", "which share of the data to load ($RANK)", option_int32, &loader->rank,
         .max = INT32_MAX},
        {"world-size", "N", "how many shares there are ($WORLD_SIZE, else 1)", option_int32,
         &loader->world_size, .min = 1, .max = INT32_MAX},
        {0},
    };
    const struct option_spec machinery[] = {
        {"workers", "N", "0 decodes inline (one for each CPU, at most 8)", option_int32,
         &loader->workers, .max = 1024, .heading = "How"},
        {"mode", "MODE",
         "what workers are (auto: fork where that is safe, else the first of the others that "
         "works)",
         option_choice, &loader->mode, .choices = modes},
        {"transport", "KIND",
         "where the ring of batches lies (auto: memfd if there is one; only posix needs /dev/shm)",
         option_choice, &loader->transport, .choices = transports},
        {"ring-batches", "N", "the size of the ring (4; more if batches are tiny)", option_int32,
         &loader->ring_batches, .min = 1, .max = 1024},
        {"on-bad", "ACTION", "what a bad sample leads to (error)", option_choice, &loader->on_bad,
         .choices = on_bads},
        {"max-skips", "N", "in an epoch (a tenth of it, at least 64)", option_integer,
         &loader->max_skips, .max = INT64_MAX},
        {"worker-timeout", "TIME",
         "for one sample; 0 is no limit (60s). A CUDA call gets as long, but at least 5s, and 60s "
         "for 0",
         option_milliseconds, .target = &loader->worker_timeout_ms},
        {0},
    };
    const struct option_spec behaviour[] = {
        {"max-batches", "N", "leave after this many batches", option_integer,
         &consumer->max_batches, .max = INT64_MAX, .heading = "As a training loop might"},
        {"step-time", "TIME", "pause this long after each batch", option_duration,
         .target = &consumer->step_time},
        {"hold", "N", "keep the last N batches, and fail if one changes", option_integer,
         &consumer->hold, .max = INT32_MAX},
        {"cuda-first", "HOW",
         "what to do with CUDA before loading (no; init-and-fork loads in a child, where CUDA "
         "cannot work)",
         option_choice, &request->cuda_first, .choices = cuda_firsts},
        {"save-state", "FILE", "write the position at the end, also after a signal or an error",
         option_output, .target = &consumer->save_path},
        {"resume", "FILE", "go on from a saved position, until --epochs epochs are over in all",
         option_string, .target = &request->resume_path},
        {"checkpoint", "FILE",
         "go on from this file if it exists, in place of any --resume, and save to it",
         option_output, .target = &request->checkpoint_path},
        {"save-every", "N", "also save after every N batches, counted over all runs of the job",
         option_integer, &consumer->save_every, .min = 1, .max = INT64_MAX},
        {"no-digest", NULL, "do not hash the samples, unless for a ledger", option_flag,
         .target = &consumer->no_digest},
        OPTION_JSON(&request->json_path),
        {0},
    };
    return OPTIONS_PARSE(self, argc, argv, data, machinery, behaviour);
}

static int fail(const ll_error *err, bool is_opening)
{
    consumer_say("", err->message);
    bool is_input = err->code == LL_E_ARGUMENT || err->code == LL_E_STATE ||
                    (is_opening && err->code == LL_E_DATASET);
    return is_input ? ERROR_INPUT : STATUS_NOT_AS_EXPECTED;
}

static json_t *describe_error(const ll_error *err)
{
    return json_pack("{ss so so}", "code", ll_code_name(err->code), "path", json_text(err->path),
                     "message", json_text(err->message));
}

static int report_refusal(const ll_error *failure, const char *json_path)
{
    int status = fail(failure, true);
    AUTO_JSON json_t *result = json_pack("{si si si so}", "schema", RESULT_SCHEMA, "samples", 0,
                                         "skipped", 0, "error", describe_error(failure));
    struct error err;
    if (status != ERROR_INPUT && command_write_json(json_path, result, &err) < 0)
        return command_fail(&err);
    return status;
}

static json_t *describe(struct consumer *consumer, int64_t started, const ll_error *failure)
{
    const ll_info *info = ll_get_info(consumer->loader);
    double seconds = to_seconds(clock_now() - started);
    json_t *result = json_pack(
        "{si sI sI sI sI sI sf sf so}", "schema", RESULT_SCHEMA, "samples",
        (json_int_t)consumer->samples, "skipped", (json_int_t)info->skipped, "pads",
        (json_int_t)consumer->pads, "batches", (json_int_t)consumer->batches, "epochs",
        (json_int_t)consumer->epochs, "seconds", seconds, "samples_per_s",
        (double)consumer->samples / seconds, "digest",
        consumer->options.no_digest ? json_null() : json_sprintf("%016" PRIx64, consumer->digest));
    json_object_update_new(
        result,
        json_pack("{so s{sf sf sf}}", "first_batch_s",
                  consumer->batches ? json_real(to_seconds(consumer->first_batch_at - started))
                                    : json_null(),
                  "batch_interval_s", "p50", to_seconds(consumer_interval(consumer, 0.5)), "p99",
                  to_seconds(consumer_interval(consumer, 0.99)), "max",
                  to_seconds(consumer_interval(consumer, 1))));
    json_object_update_new(
        result,
        json_pack("{ss ss si sI sI si sI si si so}", "mode", modes[info->mode], "transport",
                  transports[info->transport], "workers", info->workers, "worker_restarts",
                  (json_int_t)info->worker_restarts, "ring_bytes", (json_int_t)info->ring_bytes,
                  "ring_batches", info->ring_batches, "batches_copied",
                  (json_int_t)info->batches_copied, "rank", info->rank, "world_size",
                  info->world_size, "error", failure ? describe_error(failure) : json_null()));
    return result;
}

static void print_summary(FILE *out, const json_t *result)
{
    fprintf(out, "samples %" PRId64 ", skipped %" PRId64 ", batches %" PRId64 ", %.0f samples/s",
            json_get_integer(result, "samples"), json_get_integer(result, "skipped"),
            json_get_integer(result, "batches"), json_get_number(result, "samples_per_s"));
    fprintf(out, " (mode %s, workers %" PRId64 ", transport %s)", json_get_string(result, "mode"),
            json_get_integer(result, "workers"), json_get_string(result, "transport"));
    const char *digest = json_get_string(result, "digest");
    fprintf(out, "%s%s\n", *digest ? ", digest " : "", digest);
}

static int drive(struct consumer *consumer, const struct request *request, int64_t started)
{
    ll_error failure;
    bool failed = consumer_run(consumer, &failure) < 0;
    AUTO_JSON json_t *result = describe(consumer, started, failed ? &failure : NULL);
    int status = failed ? fail(&failure, false) : STATUS_AS_EXPECTED;
    if (!failed)
        print_summary(command_text_stream(request->json_path), result);
    struct error err;
    const char *save_path = consumer->cannot_save ? NULL : request->consumer.save_path;
    if ((save_path && checkpoint_write(save_path, &consumer->taken, &err) < 0) ||
        command_write_json(request->json_path, result, &err) < 0)
        return command_fail(&err);
    return status;
}

/* Nothing keeps the ranks of this command in step. If they shared a file, the slower ones would go
 * on from the fastest one's place, and lose samples. */
static int check_rank(const struct request *request, const struct checkpoint *resumed, int rank,
                      struct error *err)
{
    if (!request->resumes_checkpoint || resumed->rank == rank)
        return 0;
    return error_set(err, ERROR_INPUT,
                     "%s is the checkpoint of rank %" PRId64
                     ", and this is rank %d. Give each rank "
                     "its own --checkpoint; --resume takes any rank's file",
                     request->checkpoint_path, resumed->rank, rank);
}

static int load(const char *path, const struct request *request, const struct checkpoint *resumed,
                struct ledger_writer *ledger)
{
    int64_t started = clock_now();
    ll_error failure;
    struct consumer consumer = {.options = request->consumer,
                                .loader = ll_open(path, &request->loader, &failure),
                                .ledger = ledger,
                                .taken = *resumed};
    int status;
    struct error err;
    if (!consumer.loader ||
        (request->resume_path && ll_load_state(consumer.loader, resumed->state, &failure) < 0)) {
        status = report_refusal(&failure, request->json_path);
    } else if (check_rank(request, resumed, ll_get_info(consumer.loader)->rank, &err) < 0) {
        status = command_fail(&err);
    } else {
        /* Only now: until there is a position to save, Ctrl-C may as well end us at once. */
        interrupt_catch();
        status = drive(&consumer, request, started);
    }
    consumer_free(&consumer);
    ll_close(consumer.loader);
    return status;
}

/* The ledger begins before the loader can say which rank it is. */
static char *name_stream(const ll_options *options)
{
    const char *rank = options->world_size == 1 ? NULL : getenv("RANK");
    if (options->rank >= 0)
        return xformat("load@%d", options->rank);
    return xformat("load@%s", rank && *rank ? rank : "0");
}

/* A --checkpoint that exists is later than --resume, which says where the job first began. */
static void choose_state_files(struct request *request)
{
    struct consumer_options *consumer = &request->consumer;
    if (request->checkpoint_path) {
        if (consumer->save_path)
            command_usage_error("--checkpoint saves the state: leave out --save-state");
        if (strcmp(request->checkpoint_path, "-") == 0)
            command_usage_error("--checkpoint needs a file that can be read again, not -");
        consumer->save_path = request->checkpoint_path;
        request->resumes_checkpoint = path_exists(request->checkpoint_path);
        if (request->resumes_checkpoint)
            request->resume_path = request->checkpoint_path;
    }
    if (consumer->save_every > 0 && !consumer->save_path)
        command_usage_error("--save-every needs --checkpoint or --save-state");
}

static int run(const struct command *self, int argc, char **argv)
{
    AUTO_DATASET_OPTIONS struct dataset_options dataset = {0};
    struct request request = {.dataset = &dataset, .consumer = {.epochs = 1, .max_batches = -1}};
    ll_options_init(&request.loader, sizeof request.loader);
    request.loader.shuffle = 0;
    AUTO_ARGUMENTS struct arguments arguments = parse(self, argc, argv, &request);
    strings_extend(&arguments.operands, &arguments.command);
    if (arguments.operands.count != 1)
        command_usage_error("usage: loaderlab %s %s", self->name, self->usage);
    request.loader.epochs = (uint64_t)request.consumer.epochs;
    request.loader.root = dataset.root;
    request.loader.encoding = dataset.encoding;
    request.loader.label = dataset.label;
    request.loader.where = (const char *const *)dataset.where.items;
    request.loader.classes = (const char *const *)dataset.classes.items;
    choose_state_files(&request);

    struct error err;
    struct checkpoint resumed = {0};
    if ((request.resume_path && checkpoint_read(request.resume_path, &resumed, &err) < 0) ||
        cuda_first_apply(request.cuda_first, &err) < 0)
        return command_fail(&err);
    if (request.resume_path && !resumed.has_digest)
        request.consumer.no_digest = true;
    AUTO_FREE char *stream = name_stream(&request.loader);
    struct ledger_writer ledger;
    ledger_begin(&ledger, stream);
    int status = load(arguments.operands.items[0], &request, &resumed, &ledger);
    ledger_close(&ledger);
    return status;
}

const struct command command_load = {
    .name = "load",
    .summary = "Load a dataset with the reference loader, and report speed and a digest",
    .usage = "DATA [OPTIONS]",
    .details =
        "DATA is a folder of images or of class folders, a list file, a RecordIO file, or tar "
        "shards. 'loaderlab scan --help' says how to name shards and choose labels. Under "
        "loaderlab "
        "run, the command writes the ledger stream load@RANK.\n"
        "To survive a kill, give --checkpoint and --save-every, and start the same command again. "
        "A "
        "state reaches the disk before it replaces the last one, so a kill loses no sample, and "
        "repeats only the batches since the last save. It may leave a FILE.*.tmp, which nothing "
        "reads. Ranks of this command do not wait for each other, so each needs its own "
        "--checkpoint. To change their sizes, stop all at one --max-batches, and give each new "
        "rank "
        "a new --checkpoint and the same old file as --resume.\n"
        "--json gives this run's samples (without pads), skipped, pads, batches and epochs; the "
        "digest of all pixels and labels in order, which continues across a resume; seconds, "
        "samples_per_s and first_batch_s, which include indexing; batch_interval_s (p50, p99 and "
        "max of the last 65,536); the mode, transport, workers, rank and world_size in use; "
        "worker_restarts, batches_copied, ring_batches and ring_bytes; and error (null, or code, "
        "path and message).\n"
        "The status is 0 on success and 1 if the loader failed. It is 2 for a wrong option, a "
        "missing or malformed dataset, or a state that does not fit.",
    .examples = "loaderlab load photos --workers 4 --shuffle --epochs 2\n"
                "loaderlab load photos --on-bad skip --json -\n"
                "loaderlab load photos --shuffle --epochs 9 --checkpoint job.json --save-every 50\n"
                "loaderlab run --shm 1m --check -- loaderlab load photos",
    .page = "loader.md",
    .run = run,
};
