/* loaderlab reproduce: shows a known failure and its fix, or tries its plan on a command. */
#include "lab/reproduce/reproduce.h"
#include "base/interrupt.h"
#include "base/progress.h"
#include "cli/trial_options.h"
#include "cli/values.h"
#include "lab/reproduce/choose.h"
#include "lab/reproduce/export.h"
#include "lab/reproduce/print.h"
#include "reports/out.h"

enum {
    RESULT_SCHEMA = 1
};

struct request {
    struct reproduce_settings settings;
    const char *with, *export, *reproducers, *json_path;
    bool list, all;
};

/* Also how a plan is read, so that it can hold any trial option. */
static int apply_option(struct trial *trial, const char *option, struct error *err)
{
    AUTO_FREE struct option_spec *shared = trial_options(trial);
    const struct option_spec shm[] = {OPTION_SHM(&trial->sandbox.limits), {0}};
    const char *equals = strchrnul(option, '=');
    AUTO_FREE char *name = xstrndup(option, (size_t)(equals - option));
    const struct option_spec *spec =
        option_find((const struct option_spec *const[]){shm, shared, NULL}, name);
    if (!spec || !spec->value_name != !*equals)
        return error_set(err, ERROR_INPUT, "'%s' is not a trial option, as --name[=value]", option);
    if (spec->parse(spec, *equals ? equals + 1 : "", err) < 0)
        return error_prefix(err, "%s", name);
    return 0;
}

static void keep_options(const struct strings *given, struct reproduce_settings *settings)
{
    AUTO_TRIAL struct trial scratch = trial_defaults();
    for (size_t i = 0; i < given->count; i++) {
        const char *option = given->items[i];
        struct error not_ours;
        bool of_trial = apply_option(&scratch, option, &not_ours) == 0;
        if (of_trial)
            strings_add(&settings->options, option);
        if (of_trial || starts_with(option, "--python=") || starts_with(option, "--reproducers="))
            strings_add(&settings->replay, option);
    }
}

static void check_usage(const struct request *request, const struct arguments *arguments)
{
    size_t causes = arguments->operands.count;
    if (request->list + request->all + (causes > 0) != 1)
        command_usage_error("give causes, --all or --list; see 'loaderlab reproduce --help'");
    if (arguments->command.count > 0 &&
        (causes != 1 || request->with || request->settings.python || request->export))
        command_usage_error("a command goes with one cause, and no --with, --python or --export");
    if (request->export &&
        (causes != 1 || (request->with && !strcmp(request->with, EVERY_VARIANT))))
        command_usage_error("--export takes one cause with one framework");
}

static int list(const struct request *request, const struct catalog *catalog, struct error *err)
{
    print_catalog(command_text_stream(request->json_path), catalog);
    json_t *causes = json_object();
    AUTO_JSON json_t *result = json_pack("{si so}", "schema", RESULT_SCHEMA, "causes", causes);
    for (size_t i = 0; i < catalog->count; i++)
        json_object_set(causes, catalog->causes[i].name, catalog->causes[i].file);
    return command_write_json(request->json_path, result, err);
}

static int export(const struct request *request, const struct variant *variant, struct error *err)
{
    /* With no --with, the first variant that is a script. */
    const struct cause *cause = variant->cause;
    while (!request->with && !variant->script &&
           variant + 1 < cause->variants + cause->variant_count)
        variant++;
    AUTO_FREE char *line = reproduce_export(variant, &request->settings, request->export, err);
    if (!line)
        return -1;
    AUTO_TEXT struct text directory = {0};
    text_add_shell_word(&directory, request->export);
    fprintf(command_text_stream(request->json_path), "cd %s\n%s\n", text_get(&directory), line);
    AUTO_JSON json_t *result =
        json_pack("{si so ss so}", "schema", RESULT_SCHEMA, "directory", json_text(request->export),
                  "script", variant->script, "command", json_text(line));
    return command_write_json(request->json_path, result, err);
}

static int run_chosen(const struct request *request, const struct choice *choice,
                      const struct strings *command, json_t *results, struct error *err)
{
    const struct reproduce_settings *settings = &request->settings;
    if (out_claim_for_reproduce(settings->out, err) < 0)
        return -1;
    struct progress progress = progress_start("reproducing", (int64_t)choice->count);
    for (size_t i = 0; i < choice->count; i++) {
        const struct cause *cause = choice->variants[i]->cause;
        const struct variant *variant = command->count > 0 ? NULL : choice->variants[i];
        if (progress.terminal && !settings->echo_output)
            progress_update(&progress, (int64_t)i, cause->name);
        json_t *result = variant ? reproduce_variant(variant, settings, err)
                                 : reproduce_on_command(cause, command, settings, err);
        progress_clear(&progress);
        if (!result)
            return -1;
        print_result(command_text_stream(request->json_path), cause, variant, result);
        json_array_append_new(results, result);
    }
    return 0;
}

static size_t count_verdict(const json_t *results, enum verdict verdict)
{
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(results); i++)
        count +=
            !strcmp(json_get_string(json_array_get(results, i), "verdict"), verdict_names[verdict]);
    return count;
}

static int conclude(const struct request *request, json_t *results, struct error *err)
{
    size_t passed = count_verdict(results, VERDICT_PASS);
    size_t failed = count_verdict(results, VERDICT_FAIL);
    size_t inconclusive = count_verdict(results, VERDICT_INCONCLUSIVE);
    fprintf(command_text_stream(request->json_path),
            "%zu passed, %zu failed, %zu inconclusive, %zu skipped\n", passed, failed, inconclusive,
            count_verdict(results, VERDICT_SKIP));
    AUTO_JSON json_t *document = json_pack("{si sO}", "schema", RESULT_SCHEMA, "results", results);
    if (command_write_json(request->json_path, document, err) < 0)
        return -1;
    if (failed > 0)
        return STATUS_NOT_AS_EXPECTED;
    if (inconclusive > 0)
        return STATUS_INCONCLUSIVE;
    return passed > 0 ? STATUS_AS_EXPECTED : ERROR_UNSUPPORTED;
}

/* The exit status, or -1. */
static int serve(const struct request *request, const struct arguments *arguments,
                 struct error *err)
{
    AUTO_CATALOG struct catalog catalog = {0};
    AUTO_CHOICE struct choice choice = {0};
    if (catalog_load(request->reproducers, &catalog, err) < 0)
        return -1;
    if (request->list)
        return list(request, &catalog, err);
    if (choice_make(&catalog, &arguments->operands, request->with, &choice, err) < 0)
        return -1;
    if (request->export)
        return export(request, choice.variants[0], err);
    AUTO_JSON json_t *results = json_array();
    if (run_chosen(request, &choice, &arguments->command, results, err) < 0)
        return -1;
    return conclude(request, results, err);
}

static int run(const struct command *self, int argc, char **argv)
{
    struct request request = {.settings.apply_option = apply_option};
    /* Parsed here only to be checked: each trial applies them again, after its plan. */
    AUTO_TRIAL struct trial trial = trial_defaults();
    AUTO_FREE struct option_spec *shared = trial_options(&trial);
    const struct option_spec options[] = {
        {"list", NULL, "list the causes, and the frameworks that show each", option_flag,
         .target = &request.list},
        {"all", NULL, "reproduce every cause", option_flag, .target = &request.all},
        {"with", "NAME", "c, torch, mxnet...; or all (the first that --list shows)", option_string,
         .target = &request.with, .complete = complete_frameworks},
        {"python", "PATH", "the interpreter (that of ci/peers, else python3)", option_string,
         .target = &request.settings.python},
        {"export", "DIR", "run nothing: write a standalone script and its docker run line",
         option_string, .target = &request.export},
        {"reproducers", "DIR", "your own folder of causes", option_string,
         .target = &request.reproducers},
        {"verbose", NULL, "show all that the programs print", option_flag,
         .target = &request.settings.echo_output},
        {"out", "DIR", "keep each trial's record in DIR/records", option_string,
         .target = &request.settings.out},
        OPTION_JSON(&request.json_path),
        OPTION_SHM(&trial.sandbox.limits),
        {0},
    };
    AUTO_ARGUMENTS struct arguments arguments = OPTIONS_PARSE(self, argc, argv, options, shared);
    check_usage(&request, &arguments);
    if (trial.data && arguments.command.count == 0)
        command_usage_error("--data goes with a command: a reproducer makes its own");
    keep_options(&arguments.options, &request.settings);

    interrupt_catch();
    struct error err;
    int status = serve(&request, &arguments, &err);
    strings_free(&request.settings.options);
    strings_free(&request.settings.replay);
    return status < 0 ? command_fail(&err) : status;
}

const struct command command_reproduce = {
    .name = "reproduce",
    .summary = "Show a known loader failure and its fix, or try its plan on your command",
    .usage = "CAUSE... [OPTIONS]\n"
             "CAUSE [OPTIONS] -- COMMAND...\n"
             "--all [OPTIONS]\n"
             "--list",
    .details = "It passes if the broken program fails in the known way, and the fixed one delivers "
               "the right data. With a command, it runs that under the same limits and faults.",
    .examples =
        "loaderlab reproduce shm-exhausted\n"
        "loaderlab reproduce shm-exhausted --with torch --export bug-report\n"
        "loaderlab reproduce shm-exhausted --watch torch --stop-after 50batches -- python train.py",
    .page = "reproducers.md",
    .run = run,
    .complete = complete_reproducers,
};
