#include "cli/trial_options.h"

#include "cli/values.h"
#include "lab/spec/variation.h"

static void complete_variation(struct strings *values, const char *word)
{
    (void)word;
    variation_names(values);
}

struct option_spec *trial_options(struct spec *spec, unsigned groups)
{
    const struct {
        const void *target;
        completer *complete;
    } completers[] = {{&spec->faults, complete_fault},
                      {&spec->damage, complete_damage},
                      {&spec->variations, complete_variation},
                      {&spec->expect.cause, complete_causes},
                      {&spec->expect.error_cause, complete_causes}};
    struct option_spec *table = spec_options(spec, groups);
    for (struct option_spec *option = table; option->name; option++) {
        for (size_t i = 0; i < ARRAY_LENGTH(completers); i++) {
            if (option->target == completers[i].target)
                option->complete = completers[i].complete;
        }
    }
    return table;
}

void trial_options_select(const struct arguments *arguments, const struct option_spec *table,
                          const char *const *excepted, struct strings *selected)
{
    for (size_t i = 0; i < arguments->options.count; i++) {
        const char *given = arguments->options.items[i];
        const struct option_spec *option =
            option_find((const struct option_spec *const[]){table, NULL}, given);
        if (option && !(excepted && index_of(excepted, option->name) >= 0))
            strings_add(selected, given);
    }
}
