#include "lab/suite/describe.h"

#include "lab/spec/options.h"
#include "lab/suite/script.h"

/* The user's command shows its features in one run, by which of these harmless faults fire. */
static const struct {
    const char *feature, *fault;
} probes[] = {
    {"ledger", "batch:delay=1ms:when=4"},
    {"worker-processes", "batch:signal=CONT:who=worker:when=3"},
    {"read-calls", "read:delay=1ms:when=1:path=*."}, /* and the suffix of its files */
};

static int probe_command(struct subject *subject, const char *suffix, const char *description,
                         const struct suite_settings *settings, struct error *err)
{
    AUTO_SPEC struct spec spec = spec_defaults();
    if (spec_apply(&spec, &settings->options, err) < 0)
        return -1;
    spec.quiet = spec.sandbox.is_rehearsal = true;
    spec.data = settings->common->data;
    strings_extend(&spec.command, &settings->common->command);
    size_t first = spec.faults.count, count = ARRAY_LENGTH(probes) - !spec.data;
    for (size_t i = 0; i < count; i++)
        strings_adopt(&spec.faults, xformat("%s%s", probes[i].fault,
                                            ends_with(probes[i].fault, ".") ? suffix : ""));
    AUTO_RECORD struct record *record = run_trial(&spec, err);
    if (!record)
        return -1;
    if (record->outcome == OUTCOME_UNSUPPORTED) {
        record_set_text(&subject->missing, "%s", record->summary);
        return 0;
    }
    AUTO_FREE char *last = last_line_of(record->output_tail);
    if (!outcome_is_finished(record->outcome))
        return error_set(err, ERROR_INPUT,
                         "it does not pass with no fault (%s): %.400s; its output ends: %.400s",
                         outcome_names[record->outcome], record->summary, last);
    AUTO_FCLOSE FILE *file = fopen(description, "ae");
    for (size_t i = 0; file && i < count; i++) {
        if (record->faults.items[first + i].fired)
            fprintf(file, "provides %s\n", probes[i].feature);
    }
    return file && fflush(file) == 0
               ? 0
               : error_errno(err, ERROR_SYSTEM, "cannot write %s", description);
}

static int ask_adapter(struct subject *subject, const char *description,
                       const struct workspace *workspace, const struct suite_settings *settings,
                       struct error *err)
{
    AUTO_STRINGS struct strings command = {0};
    AUTO_STRINGS struct strings answers = {0};
    strings_adopt(&command, xformat("%s/describe", workspace->library));
    if (script_ask(&command, &subject->variables, 3, &answers, err) < 0) {
        if (err->kind == ERROR_SYSTEM)
            err->kind = ERROR_INPUT;
        return -1;
    }
    bool is_command = strcmp(subject->name, COMMAND_SUBJECT) == 0;
    bool lacks_command = is_command && settings->common->command.count == 0;
    subject->version = xstrdup(answers.items[1]);
    subject->missing = xstrdup(lacks_command ? "no command was given after --" : answers.items[2]);
    return is_command && !lacks_command
               ? probe_command(subject, answers.items[0], description, settings, err)
               : 0;
}

int subject_describe(struct subject *subject, size_t number, const struct workspace *workspace,
                     const struct suite_settings *settings, struct error *err)
{
    AUTO_FREE char *description = xformat("%s/subject-%zu.bash", workspace->scratch, number);
    struct strings *variables = &subject->variables;
    strings_extend(variables, &workspace->variables);
    strings_adopt(variables, xformat("LOADERLAB_SUITE_SUBJECT=%s", subject->name));
    strings_adopt(variables, xformat("LOADERLAB_SUITE_ADAPTER=%s", subject->adapter));
    strings_adopt(variables, xformat("LOADERLAB_SUITE_DESCRIPTION=%s", description));
    if (ask_adapter(subject, description, workspace, settings, err) == 0)
        return 0;
    return err->kind == ERROR_INPUT ? error_prefix(err, "subject %s", subject->name) : -1;
}
