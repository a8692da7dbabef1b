/* loaderlab scan: lists every bad sample of a dataset, with its reason. */
#include "base/json.h"
#include "base/progress.h"
#include "cli/options.h"

#include <inttypes.h>
#include <loaderlab.h>
#include <loaderlab/scan.h>

struct findings {
    FILE *out;
    json_t *problems; /* NULL without --json */
    struct progress progress;
    int64_t samples, bad, damaged_shards;
};

static void on_problem(void *context, const ll_scan_problem *problem)
{
    struct findings *findings = context;
    const ll_error *error = problem->error;
    *(problem->id ? &findings->bad : &findings->damaged_shards) += 1;
    AUTO_TEXT struct text line = {0};
    text_add_printable(&line, error->message, strlen(error->message), false);
    progress_clear(&findings->progress);
    fprintf(findings->out, "%-11s  %s\n", ll_code_name(error->code), text_get(&line));
    if (findings->problems)
        json_array_append_new(findings->problems,
                              json_pack("{so so ss so}", "id", json_text(problem->id), "path",
                                        json_text(error->path), "reason", ll_code_name(error->code),
                                        "message", json_text(error->message)));
}

static int on_progress(void *context, uint64_t done, uint64_t total)
{
    struct findings *findings = context;
    if (done == 0)
        findings->progress = progress_start("scanning", (int64_t)total);
    findings->samples = (int64_t)done;
    char detail[32];
    snprintf(detail, sizeof detail, "%" PRId64 " bad", findings->bad);
    progress_update(&findings->progress, (int64_t)done, detail);
    return 0;
}

static int summarise(const struct findings *findings, const char *json_path, struct error *err)
{
    fprintf(findings->out, "samples %" PRId64 ", bad %" PRId64, findings->samples, findings->bad);
    if (findings->damaged_shards > 0)
        fprintf(findings->out, ", damaged shards %" PRId64 " (not read beyond the damage)",
                findings->damaged_shards);
    fputc('\n', findings->out);
    AUTO_JSON json_t *result =
        json_pack("{si sI sI sI sO?}", "schema", 1, "samples", (json_int_t)findings->samples, "bad",
                  (json_int_t)findings->bad, "damaged_shards", (json_int_t)findings->damaged_shards,
                  "problems", findings->problems);
    return command_write_json(json_path, result, err);
}

static int run(const struct command *self, int argc, char **argv)
{
    const char *root = NULL, *encoding = NULL, *json_path = NULL;
    int64_t workers = 0;
    const struct option_spec options[] = {
        {"workers", "N", "how many threads (one for each CPU)", option_integer, &workers, .min = 1,
         .max = 256},
        {"root", "DIR", "where a list file's paths start (its own folder)", option_string,
         .target = &root},
        OPTION_ENCODING(&encoding),
        OPTION_JSON(&json_path),
        {0},
    };
    AUTO_ARGUMENTS struct arguments arguments = OPTIONS_PARSE(self, argc, argv, options);
    strings_extend(&arguments.operands, &arguments.command);
    if (arguments.operands.count != 1)
        command_usage_error("usage: loaderlab scan %s (put a pattern in quotes)", self->usage);

    AUTO_JSON json_t *problems = json_path ? json_array() : NULL;
    struct findings findings = {.out = command_text_stream(json_path), .problems = problems};
    const ll_scan_options scan = {.struct_size = sizeof scan,
                                  .root = root,
                                  .encoding = encoding,
                                  .workers = (int32_t)workers,
                                  .context = &findings,
                                  .on_problem = on_problem,
                                  .on_progress = on_progress};
    ll_error failure;
    int64_t found = ll_scan(arguments.operands.items[0], &scan, &failure);
    progress_clear(&findings.progress);
    struct error err;
    if (found < 0)
        error_set(&err, failure.code == LL_E_RESOURCE ? ERROR_SYSTEM : ERROR_INPUT, "%s",
                  failure.message);
    if (found < 0 || summarise(&findings, json_path, &err) < 0)
        return command_fail(&err);
    return found > 0 ? STATUS_NOT_AS_EXPECTED : STATUS_AS_EXPECTED;
}

const struct command command_scan = {
    .name = "scan",
    .summary = "List every bad sample of a dataset, with its reason",
    .usage = "DATA [OPTIONS]",
    .details = "DATA is any dataset that loaderlab load takes. The status is 1 if a sample is bad.",
    .examples = "loaderlab scan imagenet/train\n"
                "loaderlab scan 'shards/train-{000..127}.tar' --json bad.json",
    .page = "datasets.md",
    .run = run,
};
