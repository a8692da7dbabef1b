/* loaderlab reproduce: shows a known failure and its fix, or tries its plan on a command. */
#include "base/interrupt.h"
#include "base/progress.h"
#include "cli/trial_options.h"
#include "cli/values.h"
#include "lab/reproduce/choose.h"
#include "lab/reproduce/command.h"
#include "lab/reproduce/export.h"
#include "lab/reproduce/pair.h"
#include "lab/reproduce/print.h"
#include "reports/out.h"

enum {
    RESULT_SCHEMA = 1
};

struct request {
    struct reproduce_settings settings;
    const struct spec *common; /* the user's trial options */
    const char *with, *export, *reproducers, *out, *json_path;
    int64_t jobs, repeat;
    bool list, all;
};

/* What the pool's tasks share. */
struct session {
    const struct request *request;
    const struct strings *command;
    struct runner runner;
    struct reproduction *reproductions;
    bool *finished;
    size_t count, done;
    pthread_mutex_t lock; /* for `finished`, `done` and `progress` */
    struct progress progress;
};

static void check_usage(const struct request *request, const struct arguments *arguments)
{
    size_t causes = arguments->operands.count;
    if (request->list + request->all + (causes > 0) != 1)
        command_usage_error("give causes, --all or --list; see 'loaderlab reproduce --help'");
    if (arguments->command.count > 0 && (causes != 1 || request->with || request->settings.python ||
                                         request->settings.warm || request->export))
        command_usage_error(
            "a command goes with one cause, and no --with, --python, --warm or --export");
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

static void session_free(struct session *session)
{
    progress_clear(&session->progress);
    runner_free(&session->runner);
    for (size_t i = 0; i < session->count; i++)
        reproduction_free(&session->reproductions[i]);
    free(session->reproductions);
    free(session->finished);
}

static int run_one(void *context, size_t index, struct error *err)
{
    struct session *session = context;
    const struct request *request = session->request;
    struct reproduction *own = &session->reproductions[index];
    int ran = own->variant ? reproduce_pair(own, &request->settings, &session->runner, err)
                           : reproduce_on_command(own, session->command, &request->settings,
                                                  &session->runner, err);
    if (ran < 0 ||
        (request->out && (record_save(own->first, request->out, err) < 0 ||
                          (own->second && record_save(own->second, request->out, err) < 0))))
        return -1;
    pthread_mutex_lock(&session->lock);
    session->finished[index] = true;
    session->done++;
    if (!request->settings.verbose)
        progress_update(&session->progress, (int64_t)session->done, NULL);
    pthread_mutex_unlock(&session->lock);
    return 0;
}

static void print_finished(const struct session *session)
{
    for (size_t i = 0; i < session->count; i++) {
        if (session->finished[i])
            print_reproduction(command_text_stream(session->request->json_path),
                               &session->reproductions[i]);
    }
}

static int conclude(const struct session *session, struct error *err)
{
    size_t counts[VERDICT_KINDS] = {0};
    json_t *results = json_array();
    AUTO_JSON json_t *document = json_pack("{si so}", "schema", RESULT_SCHEMA, "results", results);
    for (size_t i = 0; i < session->count; i++) {
        counts[session->reproductions[i].overall]++;
        json_array_append_new(results, reproduction_to_json(&session->reproductions[i]));
    }
    const char *json_path = session->request->json_path;
    AUTO_FREE char *totals =
        xformat("%zu passed, %zu failed, %zu inconclusive, %zu skipped", counts[VERDICT_PASS],
                counts[VERDICT_FAIL], counts[VERDICT_INCONCLUSIVE], counts[VERDICT_SKIP]);
    print_opening(command_text_stream(json_path), session->reproductions, session->count, totals);
    print_finished(session);
    fprintf(command_text_stream(json_path), "%s\n", totals);
    if (command_write_json(json_path, document, err) < 0)
        return -1;
    if (counts[VERDICT_FAIL])
        return STATUS_NOT_AS_EXPECTED;
    if (counts[VERDICT_INCONCLUSIVE])
        return STATUS_INCONCLUSIVE;
    return counts[VERDICT_PASS] ? STATUS_AS_EXPECTED : ERROR_UNSUPPORTED;
}

static int run_chosen(const struct request *request, const struct choice *choice,
                      const struct strings *command, struct error *err)
{
    size_t rounds = (size_t)request->repeat, count = choice->count * rounds;
    CLEANUP(session_free)
    struct session session = {.request = request,
                              .command = command,
                              .reproductions = xcalloc(count, sizeof(struct reproduction)),
                              .finished = xcalloc(count, sizeof(bool)),
                              .count = count,
                              .lock = PTHREAD_MUTEX_INITIALIZER,
                              .progress = progress_start("reproducing", (int64_t)count)};
    /* The rounds of one reproducer are neighbours, since few fork servers are kept. */
    for (size_t i = 0; i < count; i++) {
        const struct variant *variant = choice->variants[i / rounds];
        session.reproductions[i] =
            (struct reproduction){.cause = variant->cause,
                                  .variant = command->count ? NULL : variant,
                                  .round = rounds > 1 ? (int64_t)(i % rounds) + 1 : 0};
    }
    /* What several programs print at once could not be told apart. */
    int64_t jobs = request->settings.verbose && !request->jobs ? 1 : request->jobs;
    if (out_claim_for_reproduce(request->out, err) < 0 ||
        runner_start(&session.runner, jobs, request->common, err) < 0)
        return -1;
    int ran = pool_run(&session.runner.pool, count, run_one, &session, err);
    progress_clear(&session.progress);
    if (ran == 0)
        return conclude(&session, err);
    print_finished(&session);
    return -1;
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
    return run_chosen(request, &choice, &arguments->command, err);
}

static int run(const struct command *self, int argc, char **argv)
{
    /* Each trial applies the trial options again, after its plan. */
    AUTO_SPEC struct spec spec = spec_defaults();
    struct request request = {.common = &spec, .repeat = 1};
    AUTO_FREE struct option_spec *shared = trial_options(&spec, SPEC_SHARED | SPEC_SHM);
    const struct option_spec options[] = {
        {"list", NULL, "list the causes, and the frameworks that show each", option_flag,
         .target = &request.list},
        {"all", NULL, "reproduce every cause; with --with, those that have such a program",
         option_flag, .target = &request.all},
        {"with", "NAME",
         "the framework of the programs: c, torch, mxnet...; or all (the first that --list "
         "shows)",
         option_string, .target = &request.with, .complete = complete_frameworks},
        {"python", "PATH",
         "the interpreter that has the framework ($LOADERLAB_ENVS/NAME/bin/python if ci/peers "
         "has installed it, else python3; with --image, the image's python3)",
         option_string, .target = &request.settings.python},
        {"export", "DIR",
         "run nothing: make DIR, with a script that needs no loaderlab, its data and run.sh. "
         "That holds a docker run line for the framework's public image or for --image; if the "
         "plan injects a fault, a loaderlab run line. C programs are not exported",
         option_string, .target = &request.export},
        {"reproducers", "DIR", "your own folder of causes, each DIR/CAUSE/reproducer.json",
         option_string, .target = &request.reproducers},
        {"samples", "N",
         "for samples-dropped: the size of an epoch of the command, if its dataset has no "
         "length",
         option_integer, .target = &request.settings.samples, .min = 1, .max = INT64_MAX},
        {"repeat", "N", "run each so many times (1)", option_integer, .target = &request.repeat,
         .min = 1, .max = 1000},
        {"warm", NULL,
         "fork a reproducer's runs after its imports, which makes many rounds quick; a failure "
         "is not replayed from a fresh start",
         option_flag, .target = &request.settings.warm},
        {"verbose", NULL,
         "show all that the programs print; they then run one at a time, unless you give "
         "--jobs",
         option_flag, .target = &request.settings.verbose},
        {"out", "DIR",
         "keep each trial's record in DIR/records, for 'loaderlab report', with the labels "
         "reproducer, with and program",
         option_string, .target = &request.out},
        OPTION_JOBS(&request.jobs, USUAL_JOBS),
        {"json", "FILE",
         "write the result as JSON; - is standard output. Each of its results has cause, with, "
         "plan, verdict, result (reproduced, no-fault-needed, withstood or null), summary, "
         "and the records broken and fixed, or command",
         option_output, .target = &request.json_path},
        {0},
    };
    AUTO_ARGUMENTS struct arguments arguments = OPTIONS_PARSE(self, argc, argv, options, shared);
    check_usage(&request, &arguments);
    if (spec.data && arguments.command.count == 0)
        command_usage_error("--data goes with a command: a reproducer makes its own");
    trial_options_select(&arguments, shared, NULL, &request.settings.options);
    for (size_t i = 0; i < arguments.options.count; i++) {
        const char *option = arguments.options.items[i];
        if (strings_contain(&request.settings.options, option) ||
            starts_with(option, "--python=") || starts_with(option, "--reproducers="))
            strings_add(&request.settings.replay, option);
    }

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
    .details =
        "Each cause has a short program with the classic mistake, the same program fixed, and "
        "a plan: the limits and faults under which they differ. It passes if the broken "
        "program fails in the known way, and the fixed one delivers the right data. Trial "
        "options come after the plan's, so your limits replace its limits and your faults add "
        "to its faults.\n"
        "With a command, it looks for the cause in a run with no fault, and then runs the "
        "command under the plan, aimed at the data that the first run read or at --data.\n"
        "The status is 1 if any failed, else 3 if any was inconclusive, 77 if all were "
        "skipped, and else 0. A missing framework, GPU or container engine is a skip.",
    .examples = "loaderlab reproduce shm-exhausted\n"
                "loaderlab reproduce shm-exhausted --with torch --export bug-report\n"
                "loaderlab reproduce shm-exhausted --stop-after 50batches -- python train.py",
    .page = "triage.md",
    .run = run,
    .complete = complete_reproducers,
};
