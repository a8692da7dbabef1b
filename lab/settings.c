/* A trial's settings: their defaults, and what makes them valid. */
#include "base/clock.h"
#include "base/files.h"
#include "faults/data/damage.h"
#include "faults/fault.h"
#include "lab/expectation.h"

struct trial trial_defaults(void)
{
    return (struct trial){.stall = 10 * SECOND, .grace = 10 * SECOND, .timeout = 600 * SECOND};
}

void trial_free(struct trial *trial)
{
    strings_free(&trial->command);
    strings_free(&trial->control_command);
    sandbox_settings_free(&trial->sandbox);
    strings_free(&trial->faults);
    strings_free(&trial->damage);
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

int trial_validate(const struct trial *trial, const struct expectation *expectation,
                   struct error *err)
{
    AUTO_FAULTS struct faults faults = {0};
    if (faults_parse(&trial->faults, &faults, err) < 0 ||
        validate_sandbox(&trial->sandbox, err) < 0)
        return -1;
    for (size_t i = 0; i < trial->damage.count; i++) {
        if (damage_spec_check(trial->damage.items[i], err) < 0)
            return -1;
    }
    if (trial->damage.count && !trial->data)
        return error_set(err, ERROR_INPUT,
                         "--damage needs --data, the dataset to damage a copy of");
    if (trial->data && access(trial->data, R_OK) < 0)
        return error_errno(err, ERROR_INPUT, "--data %s", trial->data);
    if (trial->control_command.count && !trial->check)
        return error_set(err, ERROR_INPUT, "--same-as needs --check, which compares the samples");
    if (expectation && expectation->twin.count && !trial->check)
        return error_set(err, ERROR_INPUT,
                         "--twin needs --check: a fault is avoided only if the data is right");
    return expectation ? expectation_validate(expectation, err) : 0;
}
