#include "lab/fit/fit.h"
#include "cli/trial_options.h"

static int run(const struct command *self, int argc, char **argv)
{
    AUTO_TRIAL struct trial trial = trial_defaults();
    struct fit_options options = {.repeat = 10, .log = stderr};
    const char *json_path = NULL;
    const struct option_spec own[] = {
        {"repeat", "N", "how many runs in a row must pass (10)", option_integer,
         .target = &options.repeat, .min = 1, .max = 10000},
        {"no-pause", NULL, "do not hold the consumer back until the loader's queues are full",
         option_flag, .target = &options.no_pause},
        OPTION_JSON(&json_path),
        {0},
    };
    AUTO_FREE struct option_spec *shared = trial_options(&trial);
    AUTO_ARGUMENTS struct arguments arguments = OPTIONS_PARSE(self, argc, argv, own, shared);
    arguments_refuse_operands(&arguments);
    strings_extend(&trial.command, &arguments.command);

    struct error err;
    AUTO_JSON json_t *result = fit_run(&trial, &options, &err);
    if (!result)
        return command_fail(&err);
    AUTO_TEXT struct text text = {0};
    fit_add_text(&text, result);
    fputs(text_get(&text), command_text_stream(json_path));
    return command_write_json(json_path, result, &err) < 0 ? command_fail(&err)
                                                           : STATUS_AS_EXPECTED;
}

const struct command command_fit = {
    .name = "fit",
    .summary = "Find the smallest /dev/shm in which a command passes repeatedly",
    .usage = "[OPTIONS] -- COMMAND...",
    .details = "It ends with the docker run flag and the Kubernetes volume to paste.",
    .examples = "loaderlab fit --stop-after 50batches -- python train.py\n"
                "loaderlab fit --repeat 3 --image trainer:latest -- python /app/train.py",
    .page = "first-aid.md",
    .run = run,
};
