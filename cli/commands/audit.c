/* loaderlab audit: checks a Python pipeline by itself. */
#include "base/clock.h"
#include "cli/trial_options.h"
#include "lab/audit/files.h"
#include "lab/audit/print.h"
#include "reports/render.h"

struct destinations {
    const char *out, *export, *json_path;
};

/* Of a trial's options, those that say where it runs. */
static struct option_spec *sandbox_options(struct spec *spec)
{
    static const char *const kept[] = {"backend", "image", "mount", "writable", "env", NULL};
    struct option_spec *table = trial_options(spec, SPEC_SHARED);
    size_t count = 0;
    for (const struct option_spec *option = table; option->name; option++) {
        if (index_of(kept, option->name) >= 0)
            table[count++] = *option;
    }
    table[count] = (struct option_spec){0};
    return table;
}

static void add_replay(const struct arguments *arguments, struct strings *words)
{
    static const char *const left_out[] = {"--only", "--case", "--out",   "--export",
                                           "--json", "--name", "--label", NULL};
    STRINGS_ADD(words, "loaderlab", "audit", arguments->operands.items[0]);
    for (size_t i = 0; i < arguments->options.count; i++) {
        const char *option = arguments->options.items[i];
        AUTO_FREE char *name = xstrndup(option, strcspn(option, "="));
        if (index_of(left_out, name) < 0)
            STRINGS_ADD(words, name, option[strlen(name)] ? option + strlen(name) + 1 : NULL);
    }
}

/* The exit status, or -1. */
static int run_and_show(const struct audit *audit, const struct destinations *to, struct error *err)
{
    AUTO_CLOSE int claim = -1;
    AUTO_AUDIT_RESULT struct audit_result result = {0};
    AUTO_STRINGS struct strings scripts = {0};
    if (audit_claim_out(to->out, audit->name, &claim, err) < 0 ||
        audit_run(audit, &result, err) < 0 || audit_save(&result, to->out, err) < 0 ||
        audit_export(&result, to->export, &scripts, err) < 0)
        return -1;
    AUTO_BOARD struct board board = board_arrange(&result.records);
    AUTO_TEXT struct text text = {0};
    AUTO_FREE char *totals = board_totals(&board);
    render_print_opening(command_text_stream(to->json_path), &board, NULL);
    audit_add_text(&text, &result.records, &scripts);
    fprintf(command_text_stream(to->json_path), "%s%s\n", text_get(&text), totals);
    AUTO_JSON json_t *json = render_json(&board);
    json_object_set_new(json, "checks", audit_checks_to_json(&result.records, &scripts));
    return command_write_json(to->json_path, json, err) < 0 ? -1 : board_status(&board);
}

static int run(const struct command *self, int argc, char **argv)
{
    AUTO_SPEC struct spec spec = spec_defaults();
    struct audit audit = {.common = &spec, .stall = 15 * SECOND, .budget = 35 * SECOND};
    struct destinations to = {0};
    AUTO_FREE struct option_spec *single = trial_options(&spec, SPEC_SINGLE);
    const struct option_spec own[] = {
        {"python", "PATH", "the interpreter that has the pipeline's libraries (python3)",
         option_string, .target = &audit.python},
        {"samples", "N", "a whole epoch has N distinct samples, over all ranks", option_integer,
         .target = &audit.samples, .min = 1, .max = INT64_MAX},
        {"endless", NULL,
         "the pipeline is not meant to end; without this, one that does not is inconclusive",
         option_flag, .target = &audit.endless},
        {"only", "CHECK", "make only the checks that match, such as 'resume-*'", option_repeated,
         .target = &audit.only},
        {"case", "CASE",
         "try one case of that check, such as cut=5:workers=2. Its parts are cut=N, cut=1/N for "
         "the second epoch, cut=new|last|end, workers=N, ranks=N and epoch-first",
         option_string, .target = &audit.only_case},
        {"budget", "TIME", "after so long, try only each check's first cases (35s)",
         option_duration, .target = &audit.budget, .min = MILLISECOND},
        {"stall", "TIME", "a call or a next() that takes so long hangs (15s)", option_duration,
         .target = &audit.stall, .min = 50 * MILLISECOND},
        {"cold", NULL,
         "import the file anew in every process, and do not fork after its imports; the audit does "
         "so by itself if it sees the need",
         option_flag, .target = &audit.cold},
        {"export", "DIR",
         "write a standalone script for each failure. It runs with no sandbox, and exits with 1 if "
         "the defect shows, 0 if not, and 2 if it cannot tell",
         option_string, .target = &to.export},
        {"out", "DIR",
         "keep a record of each check in DIR/records, for report and gate, and write the reports",
         option_string, .target = &to.out},
        {"name", "NAME", "what the records call the pipeline (FILE.py:FUNCTION)", option_string,
         .target = &audit.name},
        *option_find((const struct option_spec *const[]){single, NULL}, "--label"),
        OPTION_JSON(&to.json_path),
        {0},
    };
    AUTO_FREE struct option_spec *shared = sandbox_options(&spec);
    AUTO_ARGUMENTS struct arguments arguments = OPTIONS_PARSE(self, argc, argv, own, shared);
    const char *target = arguments.operands.count == 1 ? arguments.operands.items[0] : "";
    const char *colon = strrchr(target, ':');
    if (!colon || colon == target || !colon[1] || strchr(colon, '/') || arguments.command.count)
        command_usage_error("give one FILE.py:FUNCTION; see 'loaderlab audit --help'");
    AUTO_FREE char *file = xstrndup(target, (size_t)(colon - target));
    audit.file = file;
    audit.function = colon + 1;
    audit.name = audit.name ? audit.name : basename(target);
    audit.wants_scripts = to.export;
    add_replay(&arguments, &audit.replay);

    struct error err;
    int status = run_and_show(&audit, &to, &err);
    strings_free(&audit.only);
    strings_free(&audit.replay);
    return status < 0 ? command_fail(&err) : status;
}

const struct command command_audit = {
    .name = "audit",
    .summary = "Check that a Python pipeline resumes, shards and shuffles without losing samples",
    .usage = "FILE.py:FUNCTION [OPTIONS]",
    .details = "FUNCTION returns a fresh iterable. The audit varies its parameters, if it has "
               "them: rank and world_size (2 to 5 ranks), workers (0 to 4) and seed (three "
               "values). It uses state_dict and load_state_dict, get_state and set_state, and "
               "set_epoch wherever the object, its iterator or its sampler has them. Wrap a "
               "pipeline that resumes in another way in a class with those methods.\n"
               "A check that cannot apply is skipped. Each failure is shrunk to its smallest cut, "
               "and comes with a line that replays it.\n"
               "--json gives what loaderlab report does, and checks: each with its name, verdict, "
               "outcome, summary, replay and script.",
    .examples = "loaderlab audit pipeline.py:make\n"
                "loaderlab audit pipeline.py:make --samples 1000 --export findings\n"
                "loaderlab audit pipeline.py:make --only resume-mid-epoch --case cut=5",
    .page = "suite.md",
    .run = run,
};
