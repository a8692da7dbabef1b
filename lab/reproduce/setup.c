#include "lab/reproduce/setup.h"

#include "base/resources.h"
#include "faults/data/make.h"
#include "lab/subjects/python.h"

static int apply_options(const struct reproduce_settings *settings, const struct strings *options,
                         struct trial *trial, struct error *err)
{
    for (size_t i = 0; options && i < options->count; i++) {
        if (settings->apply_option(trial, options->items[i], err) < 0)
            return -1;
    }
    return 0;
}

int setup_trial(const struct reproduce_settings *settings, const struct strings *plan,
                const struct strings *more, struct trial *trial, struct error *err)
{
    *trial = trial_defaults();
    trial->echo_output = settings->echo_output;
    if (apply_options(settings, plan, trial, err) < 0 ||
        apply_options(settings, more, trial, err) < 0)
        return error_prefix(err, "in the reproducer's plan");
    return apply_options(settings, &settings->options, trial, err);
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
                  const struct reproduce_settings *settings, struct trial *trial, struct error *err)
{
    AUTO_FREE char *program = find_program(variant, fixed, err);
    if (!program)
        return -1;
    if (variant->script) {
        char *python = trial->sandbox.image
                           ? xstrdup(settings->python ? settings->python : "python3")
                           : python_find(variant->name, settings->python, err);
        if (!python)
            return -1;
        strings_adopt(&trial->command, python);
    }
    strings_add(&trial->command, program);
    if (data)
        strings_add(&trial->command, data);
    if (fixed && variant->script)
        strings_add(&trial->command, "--fixed");
    /* An image has none of the host's files. */
    if (trial->sandbox.image)
        strings_adopt(&trial->sandbox.mounts, xformat("%s:%s", program, program));
    return 0;
}
