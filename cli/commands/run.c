#include "cli/trial_options.h"
#include "lab/run/runner.h"
#include "reports/out.h"
#include "reports/trial_text.h"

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
        "  when=50%|50%+|50%+STEP     the same, by a share of those in a run with no fault\n"
        "  prob=0.01                  a share of them, drawn from the seed and the path\n"
        "  path=GLOB                  the file; * crosses /, and a relative glob matches the end\n"
        "  who=main|worker|any|all    the caller; at a batch, who gets the signal\n"
        "  who=command                the process that the trial started, be it a launcher\n"
        "  rank=N                     only that rank's processes\n"
        "  after=5s|batch3            count only from then on\n"
        "  for=3s                     it goes on for so long from its first call, and then ends\n"
        "  request=get|head|list      at http, only those; next-page for a listing that goes on\n"
        "  at=SIZE|50%|inside|between where in a reply's body; the last two go by its records\n",
        stream);
    return json_pack("{so so}", "points", listed_points, "actions", listed_actions);
}

static int status_of(const struct record *record)
{
    if (record->outcome <= OUTCOME_INCONCLUSIVE && record->expected & OUTCOME_BIT(record->outcome))
        return STATUS_AS_EXPECTED;
    static const int statuses[] = {
        [VERDICT_PASS] = STATUS_AS_EXPECTED,          [VERDICT_AVOIDED] = STATUS_AS_EXPECTED,
        [VERDICT_FAIL] = STATUS_NOT_AS_EXPECTED,      [VERDICT_BLOCKED] = STATUS_INCONCLUSIVE,
        [VERDICT_INCONCLUSIVE] = STATUS_INCONCLUSIVE, [VERDICT_SKIP] = ERROR_UNSUPPORTED,
    };
    return statuses[record->verdict];
}

static int run_and_show(const struct spec *spec, const char *out, const char *json_path)
{
    struct error err;
    bool may_run = spec_validate(spec, &err) == 0 && out_claim_for_run(out, spec->name, &err) == 0;
    AUTO_EVIDENCE struct evidence evidence = {.spec = spec};
    AUTO_RECORD struct record *record = may_run ? run_trial(&evidence, &err) : NULL;
    if (!record) {
        out_withdraw_record(out, spec->name);
        return command_fail(&err);
    }
    AUTO_TEXT struct text text = {0};
    trial_text_add(&text, record);
    fputs(text_get(&text), command_text_stream(json_path));
    AUTO_JSON json_t *json = record_to_json(record);
    if ((out && record_save(record, out, &err) < 0) ||
        command_write_json(json_path, json, &err) < 0)
        return command_fail(&err);
    return status_of(record);
}

/* The first kill is past the middle, where a job of two epochs has yet to save its first. */
static void kill_if_nothing_else_would(struct spec *spec)
{
    const struct limits *limits = &spec->sandbox.limits;
    if (spec->faults.count || spec->damage.count || limits->memory)
        return;
    for (int64_t i = 0; i < spec->restarts; i++)
        strings_adopt(&spec->faults, xformat("batch:signal=KILL:who=all:when=%d%%",
                                             (int)(60 + 40 * i / spec->restarts)));
}

static int run(const struct command *self, int argc, char **argv)
{
    AUTO_SPEC struct spec spec = spec_defaults();
    const char *out = NULL, *json_path = NULL;
    bool lists_faults = false;
    AUTO_FREE struct option_spec *of_spec = trial_options(&spec, SPEC_ALL);
    const struct option_spec own[] = {
        {"out", "DIR", "keep the record in DIR/records", option_string, .target = &out},
        OPTION_JSON(&json_path),
        {"list-faults", NULL, "print the points, actions and filters", option_flag,
         .target = &lists_faults},
        {0},
    };
    AUTO_ARGUMENTS struct arguments arguments = OPTIONS_PARSE(self, argc, argv, own, of_spec);
    if (lists_faults) {
        struct error err;
        AUTO_JSON json_t *list = list_faults(command_text_stream(json_path));
        return command_write_json(json_path, list, &err) < 0 ? command_fail(&err) : 0;
    }
    arguments_refuse_operands(&arguments);
    strings_extend(&spec.command, &arguments.command);
    kill_if_nothing_else_would(&spec);
    if (!out && !json_path)
        spec.images = IMAGES_OFF; /* nothing would keep them */
    return run_and_show(&spec, out, json_path);
}

const struct command command_run = {
    .name = "run",
    .summary = "Run one command under limits and faults, and judge what it did",
    .usage = "[OPTIONS] -- COMMAND...",
    .details = "The command runs in a sandbox, and what it writes is thrown away unless you give "
               "--writable. --check and faults at a batch need a ledger of the samples delivered. "
               "loaderlab writes one for a Python script that uses a known framework, and for "
               "loaderlab load.\n"
               "The status is 0 for a pass, 1 for a failure, 2 for wrong usage, 3 if the trial was "
               "blocked or inconclusive, and 77 if it cannot run here. It is also 0 if --expect "
               "names unsupported or inconclusive, and that comes.",
    .examples = "loaderlab run --shm 1m --check -- loaderlab load photos --workers 2\n"
                "loaderlab run --check --fault batch:signal=KILL:who=worker:when=1 -- loaderlab "
                "load photos\n"
                "loaderlab run --data photos --damage cut-scan --expect error -- python train.py",
    .page = "trials.md",
    .run = run,
};
