#include "lab/suite/workspace.h"

#include "base/files.h"
#include "base/resources.h"
#include "lab/suite/script.h"

#include <inttypes.h>
#include <libgen.h>
#include <string.h>

enum {
    LONGEST_WAITS = 40 /* in stalls: the agent allows 33 for a timeout, and 7 for a back-off */
};

static void set(struct workspace *workspace, const char *name, const char *value)
{
    strings_adopt(&workspace->variables, xformat("%s=%s", name, value ? value : ""));
}

static int check_tools(struct error *err)
{
    static const char *const tools[] = {"bash", "bats"};
    for (size_t i = 0; i < ARRAY_LENGTH(tools); i++) {
        AUTO_FREE char *carried = resource_carried_program(tools[i]), *own = program_find(tools[i]);
        if (!carried && !own)
            return error_set(err, ERROR_UNSUPPORTED, "the suite needs %s (apt-get install %s)",
                             tools[i], tools[i]);
    }
    return 0;
}

/* The real path of the nearest part of `path` that exists. */
static char *existing_part(const char *path)
{
    AUTO_FREE char *copy = xstrdup(path);
    char *real = realpath(path, NULL);
    for (char *part = copy; !real && strcmp(part, ".") != 0;) {
        part = dirname(part);
        real = realpath(part, NULL);
    }
    return real;
}

static int check_data(const struct suite_settings *settings, struct error *err)
{
    AUTO_FREE char *data = realpath(settings->common->data, NULL);
    if (!data)
        return error_errno(err, ERROR_INPUT, "--data %s", settings->common->data);
    static const char *const written[] = {"", "/data", "/records"};
    for (size_t i = 0; i < ARRAY_LENGTH(written); i++) {
        AUTO_FREE char *path = xformat("%s%s", settings->out, written[i]);
        AUTO_FREE char *real = existing_part(path);
        if (real && path_is_within(real, data))
            return error_set(err, ERROR_INPUT,
                             "%s lies inside the data, which must not change: give another --out",
                             path);
    }
    return 0;
}

static int check_store(const char *images, const char *out, struct error *err)
{
    AUTO_FREE char *store = samples_find_store(), *data = realpath(images, NULL);
    AUTO_FREE char *real = existing_part(store);
    if (real && (path_is_within(real, out) || (data && path_is_within(real, data))))
        return error_set(err, ERROR_INPUT,
                         "the sample of --data would lie in %s, inside the %s: set XDG_CACHE_HOME "
                         "to another place",
                         store, path_is_within(real, out) ? "results" : "data");
    return 0;
}

static int make_out(const char *out, struct error *err)
{
    AUTO_FREE char *records = xformat("%s/records", out);
    if (directory_make(records, err) < 0) {
        err->kind = ERROR_INPUT;
        return error_prefix(err, "--out");
    }
    if (access(out, W_OK) < 0 || access(records, W_OK) < 0)
        return error_errno(err, ERROR_INPUT, "--out: cannot write to %s", out);
    return 0;
}

int workspace_prepare_data(struct workspace *workspace, const struct suite_settings *settings,
                           struct error *err)
{
    if ((settings->common->data && check_data(settings, err) < 0) ||
        make_out(settings->out, err) < 0)
        return -1;
    AUTO_FREE char *out = realpath(settings->out, NULL);
    if (!out)
        return error_errno(err, ERROR_SYSTEM, "cannot resolve %s", settings->out);
    AUTO_STRINGS struct strings script = {0};
    AUTO_STRINGS struct strings answers = {0};
    strings_adopt(&script, xformat("%s/prepare-data", workspace->library));
    /* The user's own command reads its data where it is, and that need not be images. */
    const char *images = settings->common->command.count ? NULL : settings->common->data;
    if (images &&
        (check_store(images, out, err) < 0 || samples_open(&workspace->samples, out, err) < 0))
        return -1;
    AUTO_FREE char *place =
        images ? xstrdup(workspace->samples.directory) : path_below(out, "data");
    STRINGS_ADD(&script, place, images);
    if (script_ask(&script, &workspace->variables, 3, &answers, err) < 0)
        return -1;
    AUTO_FREE char *datasets = path_below(place, answers.items[0]);
    set(workspace, "LOADERLAB_SUITE_DATASETS", datasets);
    set(workspace, "LOADERLAB_SUITE_SUFFIX", answers.items[1]);
    workspace->data_note = xstrdup(answers.items[2]);
    return 0;
}

/* For a trial in which a client may sit out its own timeout, and then back off. */
static int64_t long_timeout(const struct spec *common)
{
    return common->timeout + LONGEST_WAITS * common->stall;
}

int workspace_open(struct workspace *workspace, const char *library,
                   const struct suite_settings *settings, struct error *err)
{
    workspace->library = library;
    if (check_tools(err) < 0 || !(workspace->scratch = directory_make_temporary(err)))
        return -1;
    /* Subjects inherit it too. */
    AUTO_FREE char *program = realpath("/proc/self/exe", NULL);
    if (!program || setenv("LOADERLAB", program, 1) < 0)
        return error_errno(err, ERROR_SYSTEM, "cannot find this program");
    struct strings *variables = &workspace->variables;
    strings_adopt(variables, xformat("LOADERLAB_SCENARIO_LIB=%s/scenario.bash", library));
    strings_adopt(variables, xformat("LOADERLAB_SUITE_ADAPTER=%s/any-subject.bash", library));
    bool generates_as_told =
        settings->samples >= GENERATED_SAMPLES_MIN && settings->samples <= GENERATED_SAMPLES_MAX;
    strings_adopt(variables, xformat("LOADERLAB_SUITE_SAMPLES=%" PRId64,
                                     generates_as_told ? settings->samples : GENERATED_SAMPLES));
    strings_adopt(variables, xformat("LOADERLAB_SUITE_GIVEN_SAMPLES=%" PRId64, settings->samples));
    strings_adopt(variables, xformat("LOADERLAB_SUITE_SEED=%" PRId64, settings->common->seed));
    strings_adopt(variables, xformat("LOADERLAB_SUITE_LONG_TIMEOUT=%s",
                                     format_duration(long_timeout(settings->common)).text));
    set(workspace, "TMPDIR", workspace->scratch);
    set(workspace, "LOADERLAB_SUITE_SUBJECT", "any-subject");
    set(workspace, "LOADERLAB_SUITE_DESCRIPTION", NULL);
    set(workspace, "LOADERLAB_SUITE_RECORD", NULL);
    set(workspace, "LOADERLAB_SUITE_DATASETS", workspace->scratch);
    set(workspace, "LOADERLAB_SUITE_FEATURES", settings->features);
    strings_adopt(variables, xformat("LOADERLAB_SUITE_PROVIDED=%s/provided", workspace->scratch));
    set(workspace, "LOADERLAB_SUITE_OWN_SCENARIOS", settings->scenarios.count ? "1" : NULL);
    set(workspace, "LOADERLAB_SUITE_PYTHON", settings->python);
    return 0;
}

void workspace_free(struct workspace *workspace)
{
    cleanup_temporary_directory(&workspace->scratch);
    samples_close(&workspace->samples);
    free(workspace->data_note);
    strings_free(&workspace->variables);
}
