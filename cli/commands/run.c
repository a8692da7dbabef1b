#include "base/files.h"
#include "cli/trial_options.h"
#include "cli/values.h"
#include "faults/points.h"
#include "reports/out.h"
#include "reports/trial_text.h"

#include <inttypes.h>
#include <xxhash.h>

struct request {
    const char *name, *out, *json;
    struct strings labels;
    bool quiet, list_faults;
};

static int option_label(const struct option_spec *spec, const char *value, struct error *err)
{
    if (*value == '=' || !strchr(value, '='))
        return error_set(err, ERROR_INPUT, "'%s' is not KEY=VALUE", value);
    return option_repeated(spec, value, err);
}

static json_t *list_faults(FILE *stream)
{
    json_t *listed_points = json_array(), *listed_actions = json_array();
    fputs("A fault is POINT:ACTION[:FILTER]...\n\nPoints, and the actions of each:\n", stream);
    for (const struct point_info *point = points; point->name; point++) {
        json_t *names = json_array();
        fprintf(stream, "  %-26s %s\n%28s", point->name, point->covers, "");
        for (int action = 0; actions[action].name; action++) {
            if (action_works_at(action, point - points)) {
                fprintf(stream, " %s", actions[action].name);
                json_array_append_new(names, json_string(actions[action].name));
            }
        }
        fputc('\n', stream);
        json_array_append_new(listed_points, json_pack("{ss ss so}", "name", point->name, "covers",
                                                       point->covers, "actions", names));
    }
    fputs("\nActions:\n", stream);
    for (const struct action_info *action = actions; action->name; action++) {
        fprintf(stream, "  %-26s %s\n", action->usage, action->effect);
        json_array_append_new(listed_actions, json_pack("{ss ss ss}", "name", action->name, "usage",
                                                        action->usage, "effect", action->effect));
    }
    fputs(
        "\nFilters:\n"
        "  when=N|N+|N..M|N+STEP      which of the matching calls, across all processes\n"
        "  prob=0.01                  a share of them, drawn from the seed and the path\n"
        "  path=GLOB                  the file; * crosses /, and a relative glob matches the end\n"
        "  who=main|worker|any|all    the caller; at a batch, who gets the signal\n"
        "  rank=N                     only that rank's processes\n"
        "  after=5s|batch3            count only from then on\n",
        stream);
    return json_pack("{so so}", "points", listed_points, "actions", listed_actions);
}

static void name_record(json_t *record, const struct request *request)
{
    /* So that different trials with one --out keep a record each. */
    const char *replay = json_get_string(record, "replay");
    AUTO_FREE char *by_replay = xformat("trial-%08" PRIx32, XXH32(replay, strlen(replay), 0));
    json_object_set_new(record, "name", json_text(request->name ? request->name : by_replay));
    for (size_t i = 0; i < request->labels.count; i++) {
        char *value = request->labels.items[i];
        AUTO_JSON json_t *key = json_text(strsep(&value, "="));
        json_object_set_new(json_object_get(record, "labels"), json_string_value(key),
                            json_text(value));
    }
}

static int status_of(const json_t *record, const struct expectation *expectation)
{
    enum outcome outcome = record_outcome(record);
    if (outcome <= OUTCOME_INCONCLUSIVE && expectation->outcomes & OUTCOME_BIT(outcome))
        return STATUS_AS_EXPECTED;
    static const int statuses[] = {
        [VERDICT_PASS] = STATUS_AS_EXPECTED,          [VERDICT_AVOIDED] = STATUS_AS_EXPECTED,
        [VERDICT_FAIL] = STATUS_NOT_AS_EXPECTED,      [VERDICT_BLOCKED] = STATUS_INCONCLUSIVE,
        [VERDICT_INCONCLUSIVE] = STATUS_INCONCLUSIVE, [VERDICT_SKIP] = ERROR_UNSUPPORTED,
    };
    return statuses[record_verdict(record)];
}

static int run_trial(const struct trial *trial, const struct expectation *expectation,
                     const struct request *request)
{
    struct error err;
    if (trial_validate(trial, expectation, &err) < 0)
        return command_fail(&err);
    if (out_claim_for_run(request->out, request->name, &err) < 0)
        return command_fail(&err);
    AUTO_JSON json_t *record = trial_run(trial, expectation, &err);
    if (!record)
        return command_fail(&err);
    name_record(record, request);
    AUTO_RECORD struct record *typed = record_from_json(record, "the trial's result", &err);
    if (!typed)
        return command_fail(&err);
    AUTO_TEXT struct text text = {0};
    trial_text_add(&text, typed);
    fputs(text_get(&text), command_text_stream(request->json));
    if ((request->out && record_save(typed, request->out, &err) < 0) ||
        command_write_json(request->json, typed->stored, &err) < 0)
        return command_fail(&err);
    return status_of(record, expectation);
}

static int run(const struct command *self, int argc, char **argv)
{
    AUTO_TRIAL struct trial trial = trial_defaults();
    AUTO_EXPECTATION struct expectation expectation = {0};
    struct request request = {0};
    AUTO_FREE struct option_spec *shared = trial_options(&trial);
    const struct option_spec own[] = {
        {"expect", "OUTCOME,...", "the outcomes that pass (ok)", option_choices,
         .target = &expectation.outcomes, .choices = outcome_names},
        {"expect-cause", "CAUSE", "triage must find this cause in the output", option_string,
         .target = &expectation.cause, .complete = complete_causes},
        {"expect-output", "REGEX", "the output must match this too", option_repeated,
         .target = &expectation.outputs},
        {"twin", "WORD", "each word of a broken command in which avoided faults do fire",
         option_repeated, .target = &expectation.twin},
        {"same-as", "WORD", "each word of another command, whose samples --check expects",
         option_repeated, .target = &trial.control_command},
        {"controls", "DIR", "keep controls here, and reuse them", option_string,
         .target = &trial.controls},
        {"name", "ID", "the record's name (trial-HASH, after its options)", option_string,
         .target = &request.name},
        {"label", "K=V", "a label for the record", option_label, .target = &request.labels},
        {"out", "DIR", "keep the record in DIR/records", option_string, .target = &request.out},
        OPTION_JSON(&request.json),
        {"quiet", NULL, "do not pass the subject's output on", option_flag,
         .target = &request.quiet},
        {"list-faults", NULL, "print the points, actions and filters", option_flag,
         .target = &request.list_faults},
        OPTION_SHM(&trial.sandbox.limits),
        {0},
    };
    AUTO_ARGUMENTS struct arguments arguments = OPTIONS_PARSE(self, argc, argv, own, shared);
    AUTO_STRINGS struct strings labels = request.labels;
    if (request.list_faults) {
        struct error err;
        AUTO_JSON json_t *list = list_faults(command_text_stream(request.json));
        return command_write_json(request.json, list, &err) < 0 ? command_fail(&err) : 0;
    }
    arguments_refuse_operands(&arguments);
    strings_extend(&trial.command, &arguments.command);
    trial.echo_output = !request.quiet;
    return run_trial(&trial, &expectation, &request);
}

const struct command command_run = {
    .name = "run",
    .summary = "Run one command under limits and faults, and judge what it did",
    .usage = "[OPTIONS] -- COMMAND...",
    .details = "The command runs in a sandbox, where what it writes has no lasting effect. For "
               "--check and for faults at a batch it must write a ledger, as loaderlab load does, "
               "and any PyTorch script with --watch torch.",
    .examples = "loaderlab run --shm 1m --check -- loaderlab load photos --workers 2\n"
                "loaderlab run --check --fault batch:signal=KILL:who=worker:when=1 -- loaderlab "
                "load photos\n"
                "loaderlab run --data photos --damage cut-scan --expect error -- python train.py",
    .page = "outcomes.md",
    .run = run,
};
