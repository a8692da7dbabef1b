#include "lab/sweep/sweep.h"
#include "base/clock.h"
#include "cli/trial_options.h"
#include "cli/values.h"
#include "faults/fault.h"
#include "reports/out.h"
#include "reports/sweep_text.h"

static int option_points(const struct option_spec *spec, const char *value, struct error *err)
{
    AUTO_STRINGS struct strings names = {0};
    strings_split(&names, value, ',');
    for (size_t i = 0; i < names.count; i++) {
        int point = fault_parse_point(names.items[i], err);
        if (point < 0)
            return -1;
        *(uint64_t *)spec->target |= POINT_BIT(point);
    }
    return 0;
}

static int status_of(const json_t *result)
{
    const json_t *outcomes = json_object_get(result, "outcomes");
    if (json_array_size(json_object_get(result, "findings")))
        return STATUS_NOT_AS_EXPECTED;
    bool in_doubt = json_array_size(json_object_get(result, "unconfirmed")) ||
                    json_object_get(result, "stopped") ||
                    json_object_get(outcomes, "inconclusive") ||
                    json_object_get(outcomes, "unsupported") ||
                    json_get_integer(result, "trials") == json_get_integer(outcomes, "not-fired");
    return in_doubt ? STATUS_INCONCLUSIVE : STATUS_AS_EXPECTED;
}

static int run(const struct command *self, int argc, char **argv)
{
    AUTO_TRIAL struct trial trial = trial_defaults();
    struct sweep sweep = {.trial = &trial, .jobs = 1};
    const char *json = NULL;
    const struct option_spec own[] = {
        {"points", "POINT,...", "fail only these (all that the command uses)", option_points,
         .target = &sweep.points, .complete = complete_points},
        {"only", "FILTERS", "fail only the calls that match, such as after=batch1:who=worker",
         option_string, .target = &sweep.filters},
        {"random", "N", "try N random plans of several faults, drawn from --seed", option_integer,
         .target = &sweep.random, .min = 1, .max = INT32_MAX},
        {"budget", "TIME", "start no trial after so long", option_duration, .target = &sweep.budget,
         .min = MILLISECOND},
        {"jobs", "N", "trials at a time (1)", option_integer, .target = &sweep.jobs, .min = 1,
         .max = 256},
        {"out", "DIR", "keep findings in DIR/records, in place of the last sweep's", option_string,
         .target = &sweep.out},
        OPTION_JSON(&json),
        OPTION_SHM(&trial.sandbox.limits),
        {0},
    };
    AUTO_FREE struct option_spec *shared = trial_options(&trial);
    AUTO_ARGUMENTS struct arguments arguments = OPTIONS_PARSE(self, argc, argv, own, shared);
    arguments_refuse_operands(&arguments);
    strings_extend(&trial.command, &arguments.command);

    struct error err;
    AUTO_CLOSE int claim = -1;
    if (out_claim_for_sweep(sweep.out, &claim, &err) < 0)
        return command_fail(&err);
    AUTO_JSON json_t *result = sweep_run(&sweep, &err);
    if (!result)
        return command_fail(&err);
    AUTO_TEXT struct text text = {0};
    sweep_text_add(&text, result);
    fputs(text_get(&text), command_text_stream(json));
    return command_write_json(json, result, &err) < 0 ? command_fail(&err) : status_of(result);
}

const struct command command_sweep = {
    .name = "sweep",
    .summary = "Fail each call of a command in turn, and report what breaks it",
    .usage = "[OPTIONS] -- COMMAND...",
    .details = "An honest error is no finding; wrong data, a hang, a crash or a leak is. Each "
               "finding comes with a line that replays it.",
    .examples = "loaderlab sweep --budget 2m -- loaderlab load photos --workers 2\n"
                "loaderlab sweep --random 200 --seed 7 --jobs 2 -- ./my-loader photos\n"
                "loaderlab sweep --watch torch --only after=batch1 --stop-after 6batches -- "
                "python train.py",
    .page = "sweep.md",
    .run = run,
};
