#include "lab/run/hooks.h"

#include "base/resources.h"
#include "faults/cuda/points.h"
#include "lab/spec/variation.h"
#include "lab/trace/events.h"

#include <inttypes.h>
#include <libgen.h>

/* Only these functions ask the agent before they run. */
static void name_cuda_points(const char *variable, struct launch *launch)
{
    struct text names = {0};
    text_addf(&names, "%s=", variable);
    for (int point = POINT_FIRST_CUDA; points[point].name; point++) {
        if (faults_points(launch->faults) & POINT_BIT(point))
            text_addf(&names, "%s%s", ends_with(names.data, "=") ? "" : ",", points[point].name);
    }
    strings_adopt(&launch->plan->env, text_take(&names));
}

static int add_cuda(const struct spec *spec, struct launch *launch, struct error *err)
{
    if (spec->simulate_cuda) {
        name_cuda_points(STAND_IN_POINTS_VARIABLE, launch);
        strings_add(&launch->plan->env, "LOADERLAB_SIMULATE_CUDA=1");
        return 0;
    }
    enum cuda_setting cuda = spec_cuda(spec);
    launch->wants_gpu = cuda != CUDA_STAND_IN;
    if (cuda == CUDA_REAL && !machine_has_gpu())
        return error_set(err, ERROR_UNSUPPORTED,
                         "--cuda real needs a GPU, and this machine has none; --cuda stand-in "
                         "simulates one");
    if (cuda != CUDA_STAND_IN && faults_points(launch->faults) < POINT_BIT(POINT_FIRST_CUDA))
        return 0;
    bool is_real = cuda != CUDA_STAND_IN;
    char *libraries = resource_path(is_real ? INTERPOSER_LIBRARY : STAND_IN_MODEL_DIR, err);
    if (!libraries)
        return -1;
    if (is_real) {
        /* By its name, since LD_PRELOAD can hold no path with a space. */
        char *slash = strrchr(libraries, '/');
        strings_adopt(&launch->plan->env_prefix, xformat("LD_PRELOAD=%s", slash + 1));
        *slash = '\0';
    }
    strings_adopt(&launch->shown, libraries);
    strings_adopt(&launch->plan->env_prefix, xformat("LD_LIBRARY_PATH=%s", libraries));
    name_cuda_points(is_real ? INTERPOSER_POINTS_VARIABLE : STAND_IN_POINTS_VARIABLE, launch);
    return 0;
}

static bool is_set(const struct plan *plan, const char *variable)
{
    for (size_t i = 0; i < plan->env.count; i++) {
        if (starts_with(plan->env.items[i], variable) &&
            plan->env.items[i][strlen(variable)] == '=')
            return true;
    }
    return getenv(variable);
}

/* A watched script's generators are seeded from this. Python reads its own variable too early for
 * any hook; the user's setting, if there is one, stands. */
static void pin_randomness(const struct spec *spec, struct plan *plan)
{
    strings_adopt(&plan->env, xformat("LOADERLAB_PIN=%" PRId64, spec->seed));
    if (!is_set(plan, "PYTHONHASHSEED"))
        STRINGS_ADD(&plan->env, "PYTHONHASHSEED=1", "LOADERLAB_HASH_SEED=1");
}

static void add_variations(const struct spec *spec, struct plan *plan)
{
    AUTO_STRINGS struct strings settings = {0};
    struct error validated_before;
    for (size_t i = 0; i < spec->variations.count; i++)
        variation_parse(spec->variations.items[i], &settings, &validated_before);
    struct text list = {0};
    for (size_t i = 0; i < settings.count; i++)
        text_addf(&list, "%s%s", i ? "," : "LOADERLAB_VARY=", settings.items[i]);
    if (settings.count)
        strings_adopt(&plan->env, text_take(&list));
}

static void add_inspections(const struct spec *spec, struct plan *plan)
{
    struct text list = {0};
    for (int i = 0; i < INSPECTION_COUNT; i++) {
        if (spec_inspections(spec) & INSPECTION_BIT(i))
            text_addf(&list, "%s%s", list.length ? ":" : "LOADERLAB_INSPECT=", inspection_names[i]);
    }
    if (list.length)
        strings_adopt(&plan->env, text_take(&list));
}

bool hooks_read_late(const char *setting)
{
    /* What looks for shuffles must be in place before a module takes `shuffle` by its name. */
    return starts_with(setting, "LOADERLAB_VARY=") ||
           starts_with(setting, STAND_IN_POINTS_VARIABLE "=") ||
           (starts_with(setting, "LOADERLAB_INSPECT=") &&
            !strstr(setting, inspection_names[INSPECT_SHUFFLE]));
}

static int add_python_hooks(const struct spec *spec, struct launch *launch, struct error *err)
{
    char *python = resource_path("share/loaderlab/python", err);
    if (!python)
        return -1;
    strings_adopt(&launch->shown, python);
    strings_adopt(&launch->plan->env_prefix, xformat("PYTHONPATH=%s/inject", python));
    if (spec->watch != WATCH_NONE)
        strings_adopt(&launch->plan->env, xformat("LOADERLAB_WATCH=%s", watch_names[spec->watch]));
    add_variations(spec, launch->plan);
    add_inspections(spec, launch->plan);
    if (spec->check || spec->unique || spec->is_first_run)
        pin_randomness(spec, launch->plan);
    if (spec->restarts)
        strings_add(&launch->plan->env, "LOADERLAB_RESTART=1");
    if (spec->simulate_pin)
        strings_add(&launch->plan->env, "LOADERLAB_SIMULATE_PIN=1");
    return 0;
}

static int add_tracer(const struct spec *spec, struct launch *launch, struct error *err)
{
    if (!spec_traces_cuda(spec))
        return 0;
    AUTO_FREE char *library = resource_path(TRACE_LIBRARY, err);
    if (!library)
        return -1;
    /* By its name, since LD_PRELOAD can hold no path with a space. */
    strings_adopt(&launch->plan->env_prefix, xformat("LD_PRELOAD=%s", strrchr(library, '/') + 1));
    const char *directory = dirname(library);
    strings_add(&launch->shown, directory);
    strings_adopt(&launch->plan->env_prefix, xformat("LD_LIBRARY_PATH=%s", directory));
    if (!spec_uses_empty_driver(spec))
        return 0;
    AUTO_FREE char *driver = resource_path(TRACE_DRIVER_DIR, err);
    if (driver)
        strings_adopt(&launch->plan->env_prefix, xformat("LD_LIBRARY_PATH=%s", driver));
    return driver ? 0 : -1;
}

int hooks_add(const struct spec *spec, struct launch *launch, struct error *err)
{
    if (add_cuda(spec, launch, err) < 0 || add_python_hooks(spec, launch, err) < 0)
        return -1;
    /* OpenMP's idle threads would spin, on the CPUs of the other trials. One that may write, as a
     * benchmark does, has none beside it. */
    if (!spec->measures_costs && !spec->sandbox.writable.count &&
        !is_set(launch->plan, "OMP_WAIT_POLICY"))
        strings_add(&launch->plan->env, "OMP_WAIT_POLICY=passive");
    return add_tracer(spec, launch, err);
}
