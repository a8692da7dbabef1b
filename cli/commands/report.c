/* loaderlab report: merges records and renders them. */
#include "cli/options.h"
#include "cli/results.h"
#include "reports/merge.h"
#include "reports/out.h"

static int run(const struct command *self, int argc, char **argv)
{
    const char *out = NULL, *json_path = NULL;
    bool partial = false;
    const struct option_spec options[] = {
        {"out", "DIR", "write report.html, junit.xml and summary.md there", option_string,
         .target = &out},
        {"partial", NULL, "go on although a suite lacks shards or trials", option_flag,
         .target = &partial},
        OPTION_JSON(&json_path),
        {0},
    };
    AUTO_ARGUMENTS struct arguments arguments = OPTIONS_PARSE(self, argc, argv, options);
    strings_extend(&arguments.operands, &arguments.command);
    if (arguments.operands.count == 0)
        command_usage_error("name a directory that --out has filled with records");

    struct error err;
    AUTO_CLOSE int claim = -1;
    AUTO_RECORDS struct records records = {0};
    if (merge_load(&records, &arguments.operands, partial, &err) < 0 ||
        (!partial && merge_check_complete(&records, &err) < 0) ||
        out_claim_for_reports(out, OUT_REPORTS, &claim, &err) < 0)
        return command_fail(&err);
    return results_present(&records, out, json_path);
}

const struct command command_report = {
    .name = "report",
    .summary = "Merge the records of runs or shards into a page, JUnit XML and Markdown",
    .usage = "DIR... [OPTIONS]",
    .examples = "loaderlab report loaderlab-results\n"
                "loaderlab report shard-1 shard-2 shard-3 --out merged",
    .page = "reports.md",
    .run = run,
};
