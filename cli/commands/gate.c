/* loaderlab gate: whether a change made a loader worse. */
#include "base/clock.h"
#include "base/files.h"
#include "base/interrupt.h"
#include "cli/trial_options.h"
#include "lab/gate/revisions.h"
#include "lab/gate/verdicts.h"
#include "reports/costs.h"
#include "reports/out.h"

struct request {
    struct verdict_gate verdicts;
    struct spec spec;
    struct comparison comparison;
    const char *lines[SIDES];
    struct revisions revisions;
    const char *json_path;
};

static void request_free(struct request *request)
{
    spec_free(&request->spec);
    comparison_free(&request->comparison);
}

static int option_effect(const struct option_spec *spec, const char *value, struct error *err)
{
    double *effect = spec->target;
    if (parse_fraction(value, effect, err) < 0)
        return -1;
    return *effect > 0 ? 0 : error_set(err, ERROR_INPUT, "it must be more than 0");
}

static int option_ignore(const struct option_spec *spec, const char *value, struct error *err)
{
    if (option_choices(spec, value, err) < 0)
        return -1;
    const unsigned *ignored = spec->target;
    return *ignored + 1 < 1U << MEASURE_COUNT
               ? 0
               : error_set(err, ERROR_INPUT, "that leaves nothing to judge");
}

static struct arguments parse(const struct command *self, int argc, char **argv,
                              struct request *request)
{
    struct comparison *comparison = &request->comparison;
    const struct option_spec options[] = {
        {"out", "DIR",
         "write gate.md there, for a step summary; with --baseline also the reports, in which "
         "known failures are marked and junit.xml fails if the gate does",
         option_string, .target = &request->verdicts.out},
        {"json", "FILE",
         "write the result as JSON; - is standard output. It has schema (1) and verdict. With "
         "--baseline it adds totals, and trials: each with name, change and summary. Otherwise "
         "it adds old, new, checked, rounds, measures, and broken_run if a command failed",
         option_output, .target = &request->json_path},
        {"baseline", "FILE", "hold the records in each DIR to this file", option_string,
         .target = &request->verdicts.baseline, .heading = "Verdicts"},
        {"update", NULL,
         "rewrite the baseline from the records, and keep its comments. A trial whose fault "
         "never fired tests nothing: it is left out, and the status is 3",
         option_flag, .target = &request->verdicts.update},
        {"partial", NULL,
         "judge or update only the trials that have records, as after a shard or a --filter",
         option_flag, .target = &request->verdicts.partial},
        {"old", "CMD", "a command line of the shell, before the change", option_string,
         .target = &request->lines[SIDE_OLD], .heading = "Speed and memory"},
        {"new", "CMD", "a command line of the shell, after the change", option_string,
         .target = &request->lines[SIDE_NEW]},
        {"old-rev", "REV",
         "run COMMAND in a temporary clone of this git revision, in its counterpart of your "
         "working directory; so name data by absolute paths",
         option_string, .target = &request->revisions.names[SIDE_OLD]},
        {"new-rev", "REV", "the revision to compare it with (HEAD)", option_string,
         .target = &request->revisions.names[SIDE_NEW]},
        {"build", "CMD",
         "run once in each clone, outside the sandbox; fetch any submodules here. If it fails, "
         "the status is 3",
         option_string, .target = &request->revisions.build},
        {"unrelated", "GLOB",
         "changed files that have nothing to do with COMMAND, and so need not reach it, by their "
         "paths from the top of the repository; * crosses /. It may be repeated",
         option_repeated, .target = &comparison->clones.unrelated},
        {"min-effect", "PERCENT",
         "a smaller growth of a cost does not fail, and one of twice as much does not pass "
         "(4%)",
         option_effect, .target = &comparison->min_effect},
        {"min-memory-effect", "PERCENT", "the same for memory and shm (10%)", option_effect,
         .target = &comparison->min_memory_effect},
        {"ignore", "MEASURE,...", "show these, but do not judge them", option_ignore,
         .target = &comparison->ignored, .choices = measure_names},
        {"max-rounds", "N", "end as inconclusive after so many pairs of runs (500)", option_integer,
         .target = &comparison->max_rounds, .min = 1, .max = 100000},
        {"max-time", "TIME", "or after so long; it is checked between rounds (20m)",
         option_duration, .target = &comparison->max_time, .min = MILLISECOND},
        {0},
    };
    AUTO_FREE struct option_spec *trial_table =
        trial_options(&request->spec, SPEC_SHARED | SPEC_SHM);
    return OPTIONS_PARSE(self, argc, argv, options, trial_table);
}

static void check_baseline_usage(const struct arguments *arguments)
{
    static const char *const allowed[] = {"baseline", "update", "partial", "out", "json", NULL};
    for (size_t i = 0; i < arguments->options.count; i++) {
        const char *given = arguments->options.items[i] + 2;
        AUTO_FREE char *name = xstrndup(given, strcspn(given, "="));
        if (index_of(allowed, name) < 0)
            command_usage_error("--%s does not go with --baseline, which runs nothing", name);
    }
    if (arguments->operands.count == 0 || arguments->command.count > 0)
        command_usage_error("--baseline needs a directory that 'suite --out' has filled");
}

static void check_comparison_usage(const struct request *request, const struct arguments *arguments)
{
    const struct revisions *revisions = &request->revisions;
    const char *old = request->lines[SIDE_OLD], *new = request->lines[SIDE_NEW];
    bool has_command = arguments->command.count > 0;
    bool by_lines = old && new && !revisions->names[SIDE_OLD] && !revisions->names[SIDE_NEW] &&
                    !revisions->build && !request->comparison.clones.unrelated.count &&
                    !has_command;
    bool by_revisions = revisions->names[SIDE_OLD] && has_command && !old && !new;
    if ((!by_lines && !by_revisions) || request->verdicts.update || request->verdicts.partial)
        command_usage_error("give one of: --baseline FILE DIR; --old 'CMD' --new 'CMD'; "
                            "--old-rev REV -- COMMAND");
    if (arguments->operands.count > 0)
        command_usage_error("unexpected '%s': quote each command as one word",
                            arguments->operands.items[0]);
}

static int compare(struct request *request, struct gate_result *result, struct error *err)
{
    interrupt_catch();
    if (spec_validate(&request->spec, err) < 0)
        return -1;
    /* For the checkouts, and the controls of --check. */
    AUTO_REMOVE char *directory = directory_make_temporary(err);
    if (!directory)
        return -1;
    request->spec.controls = directory;
    if (request->lines[SIDE_OLD])
        comparison_use_commands(&request->comparison, request->lines);
    else if (revisions_prepare(&request->revisions, directory, &request->comparison, err) < 0)
        return -1;
    else if (request->spec.sandbox.image)
        strings_adopt(&request->spec.sandbox.mounts, xformat("%s:%s", directory, directory));
    return comparison_run(&request->comparison, result, err);
}

static int run(const struct command *self, int argc, char **argv)
{
    CLEANUP(request_free)
    struct request request = {.spec = spec_defaults(),
                              .comparison = {.spec = &request.spec,
                                             .min_effect = 0.04,
                                             .min_memory_effect = 0.1,
                                             .max_rounds = 500,
                                             .max_time = 1200 * SECOND}};
    AUTO_ARGUMENTS struct arguments arguments = parse(self, argc, argv, &request);
    struct verdict_gate *verdicts = &request.verdicts;
    if (verdicts->baseline)
        check_baseline_usage(&arguments);
    else
        check_comparison_usage(&request, &arguments);
    verdicts->directories = &arguments.operands;
    request.revisions.command = &arguments.command;
    if (!request.revisions.names[SIDE_NEW])
        request.revisions.names[SIDE_NEW] = "HEAD";

    struct error err;
    AUTO_CLOSE int claim = -1;
    unsigned files = OUT_BIT(OUT_GATE) | (verdicts->baseline ? OUT_REPORTS : 0);
    if (out_claim_for_reports(verdicts->out, files, &claim, &err) < 0)
        return command_fail(&err);
    AUTO_GATE_RESULT struct gate_result result = {0};
    if ((verdicts->baseline ? verdict_gate_run(verdicts, &result, &err)
                            : compare(&request, &result, &err)) < 0)
        return command_fail(&err);
    fputs(text_get(&result.text), command_text_stream(request.json_path));
    if ((verdicts->out && gate_result_save(&result, verdicts->out, &err) < 0) ||
        command_write_json(request.json_path, result.json, &err) < 0)
        return command_fail(&err);
    return result.status;
}

const struct command command_gate = {
    .name = "gate",
    .summary = "Fail if a change made a loader's verdicts, speed or memory use worse",
    .usage = "--baseline FILE [OPTIONS] DIR...\n"
             "--old CMD --new CMD [OPTIONS]\n"
             "--old-rev REV [OPTIONS] -- COMMAND...",
    .details =
        "The first form holds the records of a suite or an audit to a baseline, and runs "
        "nothing. The others run two commands in turn, each under the trial options, until a "
        "difference is shown or ruled out. They measure time (from start to exit), throughput "
        "(samples a second), cpu (of all processes), memory (their peak, without "
        "mapped files), shm (the sampled peak of /dev/shm) and samples (fewer is worse). "
        "Where the samples can be counted, time and cpu are compared for each sample.\n"
        "The status is 0 if nothing got worse, 1 if something did, 2 for wrong usage or "
        "damaged or incomplete results, 3 if it cannot tell, and 77 if the trials cannot run "
        "here.",
    .examples = "# Accept today's verdicts; later, fail if one gets worse\n"
                "loaderlab gate --baseline baseline.txt --update loaderlab-results\n"
                "loaderlab gate --baseline baseline.txt loaderlab-results\n"
                "# Speed and memory, of two commands or of two revisions\n"
                "loaderlab gate --old 'python old.py' --new 'python new.py'\n"
                "loaderlab gate --old-rev main --build make -- ./my-loader /data/photos",
    .page = "gate.md",
    .run = run,
};
