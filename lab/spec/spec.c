#include "lab/spec/spec.h"

#include "aid/triage/triage.h"
#include "base/clock.h"
#include "base/files.h"
#include "faults/data/damage.h"
#include "faults/sandbox/data_server.h"
#include "lab/spec/pattern.h"
#include "lab/spec/variation.h"

#include <string.h>

const char *const images_names[] = {"auto", "on", "off", NULL};
const char *const watch_names[] = {"auto", "torch", "none", NULL};
const char *const inspection_names[] = {"shuffle", "draws",  "coverage", "resume",
                                        "ranks",   "growth", "pile-up",  NULL};

struct spec spec_defaults(void)
{
    /* A worker of PyTorch's takes 5 s to miss its parent, and a stream of `datasets` 5 s to close.
     */
    return (struct spec){.stall = 10 * SECOND, .grace = 15 * SECOND, .timeout = 600 * SECOND};
}

void spec_free(struct spec *spec)
{
    struct strings *lists[] = {&spec->command,   &spec->control_command, &spec->faults,
                               &spec->damage,    &spec->expect.outputs,  &spec->expect.twin,
                               &spec->labels,    &spec->unset,           &spec->words,
                               &spec->variations};
    for (size_t i = 0; i < ARRAY_LENGTH(lists); i++)
        strings_free(lists[i]);
    sandbox_settings_free(&spec->sandbox);
}

static int validate_mount(const char *spec, struct error *err)
{
    const char *target;
    AUTO_FREE char *source = mount_split(spec, &target);
    if (target && (target[0] != '/' || !target[1]))
        return error_set(err, ERROR_INPUT,
                         "--mount %s: write SRC:DST, where DST is an absolute "
                         "path other than /",
                         spec);
    if (access(source, F_OK) < 0)
        return error_errno(err, ERROR_INPUT, "--mount %s", source);
    return 0;
}

static int validate_sandbox(const struct sandbox_settings *sandbox, struct error *err)
{
    for (size_t i = 0; i < sandbox->mounts.count; i++) {
        if (validate_mount(sandbox->mounts.items[i], err) < 0)
            return -1;
    }
    for (size_t i = 0; i < sandbox->writable.count; i++) {
        const char *path = sandbox->writable.items[i];
        AUTO_FREE char *real = realpath(path, NULL);
        if (!real || access(real, W_OK) < 0)
            return error_errno(err, ERROR_INPUT, "--writable %s", path);
        if (!is_directory(real) || strcmp(real, "/") == 0)
            return error_set(err, ERROR_INPUT, "--writable %s: give a directory other than /",
                             path);
    }
    for (size_t i = 0; i < sandbox->env.count; i++) {
        const char *setting = sandbox->env.items[i];
        if (*setting == '=' || !strchr(setting, '='))
            return error_set(err, ERROR_INPUT, "--env %s: write NAME=VALUE", setting);
    }
    if (sandbox->image && *sandbox->image == '-')
        return error_set(err, ERROR_INPUT, "--image %s: that is not an image's name",
                         sandbox->image);
    return 0;
}

static int validate_server(const struct sandbox_settings *sandbox, const struct faults *faults,
                           struct error *err)
{
    if (sandbox->serve)
        return data_server_check(sandbox->serve, err);
    if (sandbox->page_size || faults_points(faults) & POINT_BIT(POINT_HTTP))
        return error_set(err, ERROR_INPUT, "%s needs --serve, with a directory or a URL",
                         sandbox->page_size ? "--page-size" : "a fault at http");
    return 0;
}

static int validate_cause(const char *cause, const char *option, struct error *err)
{
    AUTO_TRIAGE_RULES struct triage_rules *rules = cause ? triage_rules_load(NULL, err) : NULL;
    if (cause && (!rules || triage_check_cause(rules, cause, err) < 0))
        return error_prefix(err, "%s", option);
    return 0;
}

static int validate_expectation(const struct spec *spec, struct error *err)
{
    const struct expectation *expect = &spec->expect;
    if (expect->twin.count && !spec->check)
        return error_set(err, ERROR_INPUT,
                         "--twin needs --check: a fault is avoided only if the data is right");
    if ((expect->resume || expect->order) && !spec->restarts)
        return error_set(err, ERROR_INPUT, "--expect-%s needs --restart",
                         expect->resume ? "resume" : "order");
    for (size_t i = 0; i < expect->outputs.count; i++) {
        AUTO_PATTERN struct pattern *pattern =
            pattern_compile(expect->outputs.items[i], "--expect-output", err);
        if (!pattern)
            return -1;
    }
    if (validate_cause(expect->cause, "--expect-cause", err) < 0)
        return -1;
    return validate_cause(expect->error_cause, "--error-cause", err);
}

static int validate_python(const struct spec *spec, struct error *err)
{
    AUTO_STRINGS struct strings settings = {0};
    for (size_t i = 0; i < spec->variations.count; i++) {
        if (variation_parse(spec->variations.items[i], &settings, err) < 0)
            return -1;
    }
    if (spec->simulate_cuda && (spec->sandbox.cuda != CUDA_UNSET || spec_traces_cuda(spec)))
        return error_set(err, ERROR_INPUT,
                         "--simulate-cuda takes the place of the CUDA runtime, so it cannot go "
                         "with --cuda, --trace-cuda or --expect-cuda");
    if (spec->inspections & INSPECTION_BIT(INSPECT_DRAWS) && (spec->check || spec->unique))
        return error_set(err, ERROR_INPUT,
                         "--inspect draws needs the script's own seeds, which --check and --unique "
                         "replace: give it a run of its own");
    return 0;
}

int spec_validate(const struct spec *spec, struct error *err)
{
    AUTO_FAULTS struct faults faults = {0};
    if (faults_parse(&spec->faults, &faults, err) < 0 || validate_sandbox(&spec->sandbox, err) < 0)
        return -1;
    for (size_t i = 0; i < spec->damage.count; i++) {
        if (damage_spec_check(spec->damage.items[i], err) < 0)
            return -1;
    }
    if (validate_server(&spec->sandbox, &faults, err) < 0)
        return -1;
    if (spec->damage.count && !spec_data(spec))
        return error_set(
            err, ERROR_INPUT, "--damage needs --data, the dataset to damage a copy of%s",
            spec->sandbox.serve
                ? "; the replies of a URL are spoiled by --fault http:cut and http:flip"
                : "");
    if (spec->data && access(spec->data, R_OK) < 0)
        return error_errno(err, ERROR_INPUT, "--data %s", spec->data);
    if (spec->control_command.count && !spec->check)
        return error_set(err, ERROR_INPUT, "--same-as needs --check, which compares the samples");
    return validate_python(spec, err) < 0 ? -1 : validate_expectation(spec, err);
}

struct faults spec_faults(const struct spec *spec)
{
    struct faults faults;
    struct error validated_before;
    faults_parse(&spec->faults, &faults, &validated_before);
    return faults;
}

const char *spec_data(const struct spec *spec)
{
    return spec->data || !spec->damage.count ? spec->data
                                             : sandbox_served_directory(&spec->sandbox);
}

unsigned spec_spoils(const struct spec *spec)
{
    AUTO_FAULTS struct faults faults = spec_faults(spec);
    return spec->damage.count ? SPOILS_FILES | SPOILS_CONTENT | SPOILS_SAMPLES
                              : faults_spoil(&faults);
}

enum cuda_setting spec_cuda(const struct spec *spec)
{
    AUTO_FAULTS struct faults faults = spec_faults(spec);
    enum cuda_setting setting = spec->sandbox.cuda;
    if (spec->simulate_cuda)
        return CUDA_UNSET;
    if (setting == CUDA_AUTO ||
        (setting == CUDA_UNSET && faults_points(&faults) >= POINT_BIT(POINT_FIRST_CUDA)))
        return machine_has_gpu() ? CUDA_REAL : CUDA_STAND_IN;
    return setting;
}

unsigned spec_inspections(const struct spec *spec)
{
    return spec->inspections || !spec->samples ? spec->inspections
                                               : INSPECTION_BIT(INSPECT_COVERAGE);
}

/* A CI system publishes reports that nobody has looked at. Most set the first of these. */
static bool is_in_ci(void)
{
    static const char *const variables[] = {"CI",       "BUILD_ID",           "JENKINS_URL",
                                            "TF_BUILD", "CODEBUILD_BUILD_ID", "TEAMCITY_VERSION"};
    for (size_t i = 0; i < ARRAY_LENGTH(variables); i++) {
        if (getenv(variables[i]))
            return true;
    }
    return false;
}

bool spec_shows_images(const struct spec *spec)
{
    return !spec->measures_costs &&
           (spec->images == IMAGES_ON || (spec->images == IMAGES_AUTO && !is_in_ci()));
}

bool spec_traces_cuda(const struct spec *spec)
{
    return spec->trace_cuda || spec->expect.cuda;
}

bool spec_uses_empty_driver(const struct spec *spec)
{
    return spec_traces_cuda(spec) && spec_cuda(spec) == CUDA_UNSET && !machine_has_gpu();
}
