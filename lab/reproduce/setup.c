#include "lab/reproduce/setup.h"

#include "base/resources.h"
#include "faults/data/make.h"
#include "lab/spec/options.h"
#include "lab/subjects/python.h"

int setup_trial(const struct reproduce_settings *settings, const struct strings *plan,
                const struct strings *more, struct spec *spec, struct error *err)
{
    spec->quiet = !settings->verbose;
    if (spec_apply(spec, plan, err) < 0 || (more && spec_apply(spec, more, err) < 0))
        return error_prefix(err, "in the reproducer's plan");
    return spec_apply(spec, &settings->options, err);
}

char *setup_dataset(const struct variant *variant, const char *directory, struct error *err)
{
    const struct dataset_recipe recipe = {
        .count = 48, .classes = 4, .width = 256, .height = 192, .format = variant->data_format};
    if (dataset_make(directory, &recipe, err) < 0)
        return NULL;
    return dataset_entry_path(directory, recipe.format);
}

static char *find_program(const struct variant *variant, bool fixed, struct error *err)
{
    if (variant->script)
        return xformat("%s/%s", variant->cause->directory, variant->script);
    AUTO_FREE char *relative = xformat("libexec/loaderlab/reproducers/%s/%s", variant->cause->name,
                                       fixed ? "fixed" : "broken");
    return resource_path(relative, err);
}

int setup_command(const struct variant *variant, bool fixed, const char *data,
                  const struct reproduce_settings *settings, struct spec *spec, struct error *err)
{
    AUTO_FREE char *program = find_program(variant, fixed, err);
    if (!program)
        return -1;
    if (variant->script) {
        char *python = spec->sandbox.image
                           ? xstrdup(settings->python ? settings->python : "python3")
                           : python_find(variant->name, settings->python, err);
        if (!python)
            return -1;
        strings_adopt(&spec->command, python);
    }
    strings_add(&spec->command, program);
    if (data)
        strings_add(&spec->command, data);
    if (fixed && variant->script)
        strings_add(&spec->command, "--fixed");
    /* An image has none of the host's files. */
    AUTO_FREE char *mount = xformat("%s:%s", program, program);
    if (spec->sandbox.image && !strings_contain(&spec->sandbox.mounts, mount))
        strings_add(&spec->sandbox.mounts, mount);
    return 0;
}
