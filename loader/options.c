#include "loader/options.h"

#include "base/units.h"
#include "loader/common/fail.h"
#include "loader/common/sized.h"
#include "loader/host.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_BATCH_SIZE = 1 << 20,
    MAX_SIDE = 8192,
    MAX_WORKERS = 1024,
    MAX_DEFAULT_WORKERS = 8,
    MAX_RING_BATCHES = 1024,
};

static const struct sized_form form = {.first_bytes =
                                           offsetof(ll_options, scaled_decode) + sizeof(int32_t),
                                       .bytes = sizeof(ll_options),
                                       .remedy = "start from ll_options_init"};

static const ll_options defaults = {
    .struct_size = sizeof defaults,
    .max_skips = -1,
    .worker_timeout_ms = 60000,
    .batch_size = 64,
    .size = 224,
    .workers = -1,
    .rank = -1,
    .world_size = -1,
    .shuffle = 1,
    .augment = LL_AUGMENT_AUTO,
    .mean = {0.485f, 0.456f, 0.406f},
    .std = {0.229f, 0.224f, 0.225f},
    .crop_fraction = 0.875,
};

void ll_options_init(ll_options *options, size_t struct_size)
{
    memset(options, 0, struct_size);
    memcpy(options, &defaults, struct_size < sizeof defaults ? struct_size : sizeof defaults);
    options->struct_size = struct_size;
}

static int check_ranges(const ll_options *options, ll_error *err)
{
    const struct {
        const char *name;
        int64_t value, min, max;
    } ranges[] = {
        {"max_skips", options->max_skips, -1, INT64_MAX},
        {"worker_timeout_ms", options->worker_timeout_ms, 0, INT32_MAX},
        {"batch_size", options->batch_size, 1, MAX_BATCH_SIZE},
        {"size", options->size, 1, MAX_SIDE},
        {"width", options->width, 0, MAX_SIDE},
        {"workers", options->workers, -1, MAX_WORKERS},
        {"ring_batches", options->ring_batches, 0, MAX_RING_BATCHES},
        {"rank", options->rank, -1, INT32_MAX},
        {"world_size", options->world_size, -1, INT32_MAX},
        {"mode", options->mode, 0, LL_MODE_INLINE},
        {"transport", options->transport, 0, LL_TRANSPORT_ANONYMOUS},
        {"on_bad", options->on_bad, 0, LL_ON_BAD_SKIP},
        {"augment", options->augment, 0, LL_AUGMENT_AUTO},
        {"interpolation", options->interpolation, 0, LL_INTERPOLATION_BICUBIC},
        {"dtype", options->dtype, 0, LL_DTYPE_BFLOAT16},
        {"layout", options->layout, 0, LL_LAYOUT_NHWC},
    };
    for (size_t i = 0; i < sizeof ranges / sizeof *ranges; i++)
        if (ranges[i].value < ranges[i].min || ranges[i].value > ranges[i].max)
            return loader_fail(err, LL_E_ARGUMENT, NULL,
                               "%s is %" PRId64 "; it must be from %" PRId64 " to %" PRId64,
                               ranges[i].name, ranges[i].value, ranges[i].min, ranges[i].max);
    if (!(options->crop_fraction >= 0.01 && options->crop_fraction <= 1))
        return loader_fail(err, LL_E_ARGUMENT, NULL,
                           "crop_fraction is %g; it must be from 0.01 to 1",
                           options->crop_fraction);
    if (options->reserved)
        return loader_fail(err, LL_E_ARGUMENT, NULL,
                           "reserved is not 0: start from ll_options_init, or upgrade the library");
    for (int channel = 0; channel < 3; channel++)
        if (!isfinite(options->mean[channel]) || !isnormal(options->std[channel]))
            return loader_fail(err, LL_E_ARGUMENT, NULL,
                               "mean and std must be finite, and std not zero");
    return 0;
}

static int default_from_environment(int32_t *option, const char *name, int fallback, ll_error *err)
{
    if (*option >= 0)
        return 0;
    const char *text = getenv(name);
    int64_t value = fallback;
    struct error cause;
    if (text && *text && parse_integer(text, 0, INT32_MAX, &value, &cause) < 0)
        return loader_fail(err, LL_E_ARGUMENT, NULL, "$%s: %s", name, cause.message);
    *option = (int32_t)value;
    return 0;
}

static int settle_rank(ll_options *options, ll_error *err)
{
    /* A caller who asks for a world of one wants all the data, whichever rank torchrun made it. */
    if (options->world_size == 1 && options->rank < 0)
        options->rank = 0;
    if (default_from_environment(&options->world_size, "WORLD_SIZE", 1, err) < 0 ||
        default_from_environment(&options->rank, "RANK", options->world_size > 1 ? -1 : 0, err) < 0)
        return -1;
    /* Lightning's launcher sets only $WORLD_SIZE. A guess would give every process one share. */
    if (options->rank < 0)
        return loader_fail(err, LL_E_ARGUMENT, NULL,
                           "the world size is %d, but there is no rank: give this process's, or "
                           "set $RANK. For all the data, give a world size of 1",
                           options->world_size);
    if (options->rank < options->world_size)
        return 0;
    return loader_fail(err, LL_E_ARGUMENT, NULL,
                       "the rank is %d and the world size %d; the rank must be the smaller. "
                       "Unless they are given, they come from $RANK and $WORLD_SIZE",
                       options->rank, options->world_size);
}

static int settle_workers(ll_options *options, ll_error *err)
{
    if (options->workers == 0 || options->mode == LL_MODE_INLINE) {
        options->workers = 0;
        options->mode = LL_MODE_INLINE;
    } else if (options->workers < 0) {
        int cpus = host_usable_cpus();
        options->workers = cpus < MAX_DEFAULT_WORKERS ? cpus : MAX_DEFAULT_WORKERS;
    }
    if (options->mode == LL_MODE_SPAWN && options->transport == LL_TRANSPORT_ANONYMOUS)
        return loader_fail(err, LL_E_ARGUMENT, NULL,
                           "spawned workers cannot share an anonymous ring: choose another mode "
                           "or transport");
    return 0;
}

static int parse_device(const char *name, int *device, ll_error *err)
{
    int64_t index = 0;
    struct error ignored;
    if (!name || strcmp(name, "cpu") == 0)
        index = -1;
    else if (strcmp(name, "cuda") != 0 && (strncmp(name, "cuda:", 5) != 0 ||
                                           parse_integer(name + 5, 0, 1023, &index, &ignored) < 0))
        return loader_fail(err, LL_E_ARGUMENT, NULL,
                           "the device is '%s'; it must be cpu, cuda or cuda:N", name);
    *device = (int)index;
    return 0;
}

int settings_resolve(struct settings *settings, const ll_options *given, ll_error *err)
{
    ll_options *options = &settings->options;
    *options = defaults;
    if ((given && sized_adopt(options, given, &form, err) < 0) || check_ranges(options, err) < 0 ||
        settle_rank(options, err) < 0 || settle_workers(options, err) < 0 ||
        parse_device(options->device, &settings->device, err) < 0)
        return -1;
    settings->augment = options->augment != LL_AUGMENT_AUTO ? options->augment
                        : options->shuffle                  ? LL_AUGMENT_TRAIN
                                                            : LL_AUGMENT_EVAL;
    settings->format =
        (struct sample_format){.height = options->size,
                               .width = options->width ? options->width : options->size,
                               .dtype = options->dtype,
                               .layout = options->layout};
    memcpy(settings->format.mean, options->mean, sizeof options->mean);
    memcpy(settings->format.std, options->std, sizeof options->std);
    return 0;
}
