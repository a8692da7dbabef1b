#include "lab/suite/describe.h"

#include "lab/suite/first_run.h"
#include "lab/suite/script.h"

static int ask_adapter(struct subject *subject, const struct workspace *workspace,
                       struct error *err)
{
    AUTO_STRINGS struct strings command = {0};
    AUTO_STRINGS struct strings answers = {0};
    strings_adopt(&command, xformat("%s/describe", workspace->library));
    if (script_ask(&command, &subject->variables, 2, &answers, err) < 0) {
        if (err->kind == ERROR_SYSTEM)
            err->kind = ERROR_INPUT;
        return -1;
    }
    subject->version = xstrdup(answers.items[0]);
    subject->missing = xstrdup(answers.items[1]);
    return 0;
}

int subject_describe(struct subject *subject, size_t number, const struct workspace *workspace,
                     const struct suite_settings *settings, struct runner *runner,
                     struct error *err)
{
    AUTO_FREE char *description = xformat("%s/subject-%zu.bash", workspace->scratch, number);
    struct strings *variables = &subject->variables;
    strings_extend(variables, &workspace->variables);
    strings_adopt(variables, xformat("LOADERLAB_SUITE_SUBJECT=%s", subject->name));
    strings_adopt(variables, xformat("LOADERLAB_SUITE_ADAPTER=%s", subject->adapter));
    strings_adopt(variables, xformat("LOADERLAB_SUITE_DESCRIPTION=%s", description));
    bool is_command = strcmp(subject->name, COMMAND_SUBJECT) == 0;
    if ((!is_command || first_run_learn(subject, settings, runner, err) == 0) &&
        ask_adapter(subject, workspace, err) == 0)
        return 0;
    return err->kind == ERROR_INPUT ? error_prefix(err, "subject %s", subject->name) : -1;
}
