/* loaderlab suite: runs the scenarios on each subject, at each shm size. */
#include "lab/suite/suite.h"
#include "base/files.h"
#include "base/names.h"
#include "base/units.h"
#include "cli/results.h"
#include "cli/shard.h"
#include "cli/trial_options.h"
#include "cli/values.h"
#include "lab/subjects/subject.h"
#include "reports/out.h"

#define DEFAULT_SIZES "1m,64m,1g"

static int option_sizes(const struct option_spec *spec, const char *value, struct error *err)
{
    AUTO_STRINGS struct strings words = {0};
    strings_split(&words, value, ',');
    for (size_t i = 0; i < words.count; i++) {
        struct limits limits = {0};
        const char *word = words.items[i];
        if (strcmp(word, SHM_LABEL_AMPLE) != 0 && limits_parse_shm(word, &limits, err) < 0)
            return names_hint((const char *const[]){SHM_LABEL_AMPLE, NULL}, word, err);
        /* One spelling for each size, since it names columns and baselines. */
        struct short_text size = format_size_flag(limits.shm_bytes);
        const char *label = limits.shm == SHM_SIZED ? size.text : word;
        if (!strings_contain(spec->target, label))
            strings_add(spec->target, label);
    }
    return 0;
}

static int option_subject(const struct option_spec *spec, const char *value, struct error *err)
{
    /* A comma belongs only in a path, or among the features after a colon. */
    if (strchr(value, ',') && !strpbrk(value, ":/."))
        return error_set(err, ERROR_INPUT, "'%s' is a list; give --subject once for each", value);
    return option_repeated(spec, value, err);
}

static int option_program(const struct option_spec *spec, const char *value, struct error *err)
{
    AUTO_FREE char *path = program_find(value);
    if (!path)
        return error_set(err, ERROR_INPUT, "there is no program '%s'", value);
    return option_string(spec, value, err);
}

static void complete_settings(struct suite_settings *settings, const struct arguments *arguments)
{
    if (arguments->operands.count > 0)
        command_usage_error(
            "unexpected '%s': a command goes after --, and scenarios after --scenarios",
            arguments->operands.items[0]);
    bool has_command = arguments->command.count > 0;
    if (has_command && !strings_contain(&settings->subjects, COMMAND_SUBJECT))
        strings_add(&settings->subjects, COMMAND_SUBJECT);
    if (settings->subjects.count == 0)
        strings_add(&settings->subjects, "reference");
    if (settings->samples && settings->subjects.count > has_command &&
        (settings->samples < GENERATED_SAMPLES_MIN || settings->samples > GENERATED_SAMPLES_MAX))
        command_usage_error("--samples: a generated epoch has from %d to %d", GENERATED_SAMPLES_MIN,
                            GENERATED_SAMPLES_MAX);
    if (settings->shm.count == 0)
        strings_split(&settings->shm, DEFAULT_SIZES, ',');
}

static int list_trials(const struct suite_settings *settings, const char *json_path)
{
    struct error err;
    AUTO_STRINGS struct strings names = {0};
    if (suite_list(settings, &names, &err) < 0)
        return command_fail(&err);
    AUTO_JSON json_t *json = json_texts(&names);
    for (size_t i = 0; i < names.count; i++)
        fprintf(command_text_stream(json_path), "%s\n", json_string_value(json_array_get(json, i)));
    return command_write_json(json_path, json, &err) < 0 ? command_fail(&err) : STATUS_AS_EXPECTED;
}

/* Where the results would go, while the options are being read; else NULL. */
static const char *out_at_stake;

static void note_usage_error(void)
{
    if (out_at_stake)
        out_note_start(out_at_stake, "1-of-1");
}

/* A suite with a mistyped option has failed to start too, and CI may ignore its status. */
static void guard_out(char **argv, const char *usual)
{
    out_at_stake = shard_peek_option(argv, "--out", usual);
    command_on_usage_error = note_usage_error;
}

static int run(const struct command *self, int argc, char **argv)
{
    AUTO_SPEC struct spec common = spec_defaults();
    AUTO_SUITE_SETTINGS struct suite_settings settings = {.common = &common,
                                                          .out = "loaderlab-results"};
    struct shard shard = {.index = 1, .count = 1};
    const char *json_path = NULL;
    bool list = false;
    const struct option_spec options[] = {
        {"shm", "SIZE,...",
         "sizes of /dev/shm; or ro, none, or ample for no limit (" DEFAULT_SIZES ")", option_sizes,
         .target = &settings.shm},
        {"subject", "NAME|FILE",
         "a built-in loader or an adapter's file; NAME:FEATURE,... switches features on; may be "
         "repeated (reference)",
         option_subject, .target = &settings.subjects, .complete = complete_subjects},
        {"scenarios", "DIR|FILE", "bats scenarios in place of the built-in ones; may be repeated",
         option_repeated, .target = &settings.scenarios},
        {"filter", "REGEX", "only scenarios whose FAMILY/TITLE matches", option_string,
         .target = &settings.filter},
        OPTION_SHARD(&shard),
        OPTION_RUN_ID(&shard),
        {"list", NULL, "name the trials, and run none", option_flag, .target = &list},
        {"out", "DIR", "where records and reports go (loaderlab-results)", option_string,
         .target = &settings.out},
        {"resume", NULL,
         "go on with an interrupted suite there; it starts anew if a scenario, an adapter or a "
         "file that a control read has changed",
         option_flag, .target = &settings.resume},
        {"samples", "N",
         "the size of an epoch: to generate (256, and at least 128), or to expect of COMMAND",
         option_integer, &settings.samples, .min = 1, .max = INT64_MAX},
        {"python", "PATH", "the interpreter for subjects that need one", option_program,
         .target = &settings.python},
        {"features", "FEATURE,...", "what COMMAND has or promises, beyond what is detected",
         option_string, .target = &settings.features},
        {"cold", NULL, "start every trial anew, and do not fork it after a Python script's imports",
         option_flag, .target = &settings.cold},
        OPTION_JOBS(&settings.jobs, USUAL_JOBS),
        OPTION_JSON(&json_path),
        {0},
    };
    AUTO_FREE struct option_spec *shared = trial_options(&common, SPEC_SHARED);
    guard_out(argv, settings.out);
    AUTO_ARGUMENTS struct arguments arguments = OPTIONS_PARSE(self, argc, argv, options, shared);
    complete_settings(&settings, &arguments);
    out_at_stake = NULL;
    settings.shard = shard.index;
    settings.shard_count = shard.count;
    settings.run_id = shard.run_id;
    trial_options_select(&arguments, shared, (const char *const[]){"data", "seed", NULL},
                         &settings.options);
    strings_extend(&common.command, &arguments.command);

    struct error err;
    if (list)
        return list_trials(&settings, json_path);
    AUTO_CLOSE int claim = -1;
    AUTO_RECORDS struct records records = {0};
    return suite_run(&settings, &records, &claim, &err) < 0
               ? command_fail(&err)
               : results_present(&records, settings.out, json_path);
}

const struct command command_suite = {
    .name = "suite",
    .summary = "Run every failure scenario on a loader, at several sizes of /dev/shm",
    .usage = "[OPTIONS] [-- COMMAND...]",
    .details =
        "An honest error passes; wrong data, a hang or a leak fails. With no --subject and no "
        "command, the loader is the reference. The options of a trial apply to every trial.\n"
        "With a --subject, --data names a folder of your own images, from which the suite copies a "
        "seeded sample in place of generating one.\n"
        "loaderlab report merges shards, but only those of one run. Give --run-id if a shard may "
        "be retried.",
    .examples = "loaderlab suite\n"
                "loaderlab suite --subject reference --subject torch --shm 64m --filter '^shm/'\n"
                "loaderlab suite -- python train.py",
    .page = "suite.md",
    .run = run,
};
