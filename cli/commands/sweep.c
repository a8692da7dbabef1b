#include "lab/sweep/sweep.h"
#include "base/clock.h"
#include "cli/trial_options.h"
#include "cli/values.h"
#include "reports/out.h"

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

static int status_of(const struct sweep_result *result)
{
    if (sweep_result_count(result, FAILURE_CONFIRMED))
        return STATUS_NOT_AS_EXPECTED;
    bool in_doubt = sweep_result_count(result, FAILURE_UNCONFIRMED) || result->stopped ||
                    result->doubt || result->outcomes[OUTCOME_INCONCLUSIVE] ||
                    result->outcomes[OUTCOME_UNSUPPORTED] ||
                    result->trials == result->outcomes[OUTCOME_NOT_FIRED];
    return in_doubt ? STATUS_INCONCLUSIVE : STATUS_AS_EXPECTED;
}

static int save(const struct sweep_result *result, const char *out, struct error *err)
{
    AUTO_RECORDS struct records records = {0};
    sweep_result_add_records(result, &records);
    int saved = out_remove_sweep_records(out, err);
    for (size_t i = 0; out && saved == 0 && i < records.count; i++)
        saved = record_save(records.items[i], out, err);
    return saved;
}

static int run(const struct command *self, int argc, char **argv)
{
    AUTO_SPEC struct spec spec = spec_defaults();
    struct sweep sweep = {.spec = &spec};
    const char *out = NULL, *json_path = NULL;
    const struct option_spec own[] = {
        {"points", "POINT,...", "fail only these (all that the command uses)", option_points,
         .target = &sweep.points, .complete = complete_points},
        {"only", "FILTERS", "fail only the calls that match, such as after=batch1:who=worker",
         option_string, .target = &sweep.filters},
        {"random", "N", "try N random plans of several faults, drawn from --seed", option_integer,
         .target = &sweep.random, .min = 1, .max = INT32_MAX},
        {"budget", "TIME", "start no trial after so long", option_duration, .target = &sweep.budget,
         .min = MILLISECOND},
        OPTION_JOBS(&sweep.jobs, USUAL_JOBS),
        {"out", "DIR", "keep findings in DIR/records, in place of the last sweep's", option_string,
         .target = &out},
        OPTION_JSON(&json_path),
        {0},
    };
    AUTO_FREE struct option_spec *shared = trial_options(&spec, SPEC_SHARED | SPEC_SHM);
    AUTO_ARGUMENTS struct arguments arguments = OPTIONS_PARSE(self, argc, argv, own, shared);
    arguments_refuse_operands(&arguments);
    strings_extend(&spec.command, &arguments.command);

    struct error err;
    AUTO_CLOSE int claim = -1;
    AUTO_SWEEP_RESULT struct sweep_result result = {0};
    if (out_claim_for_sweep(out, &claim, &err) < 0 || sweep_run(&sweep, &result, &err) < 0)
        return command_fail(&err);
    AUTO_TEXT struct text text = {0};
    sweep_result_add_text(&text, &result);
    fputs(text_get(&text), command_text_stream(json_path));
    AUTO_JSON json_t *json = sweep_result_to_json(&result);
    if (save(&result, out, &err) < 0 || command_write_json(json_path, json, &err) < 0)
        return command_fail(&err);
    return status_of(&result);
}

const struct command command_sweep = {
    .name = "sweep",
    .summary = "Fail each call of a command in turn, and report what breaks it",
    .usage = "[OPTIONS] -- COMMAND...",
    .details = "An honest error is no finding; wrong data, a hang, a crash or a leak is. Each "
               "finding comes with a line that replays it.",
    .examples = "loaderlab sweep --budget 2m -- loaderlab load photos --workers 2\n"
                "loaderlab sweep --random 200 --seed 7 --jobs 2 -- ./my-loader photos\n"
                "loaderlab sweep --only after=batch1 --stop-after 6batches -- "
                "python train.py",
    .page = "sweep.md",
    .run = run,
};
