#include "lab/suite/describe.h"

#include "lab/suite/script.h"

int subject_describe(struct subject *subject, const char *library, const char *description,
                     const struct strings *variables, struct error *err)
{
    struct strings *own = &subject->variables;
    strings_extend(own, variables);
    strings_adopt(own, xformat("LOADERLAB_SUITE_SUBJECT=%s", subject->name));
    strings_adopt(own, xformat("LOADERLAB_SUITE_ADAPTER=%s", subject->adapter));
    strings_adopt(own, xformat("LOADERLAB_SUITE_VARIANT=%s", subject->variant));
    strings_adopt(own, xformat("LOADERLAB_SUITE_DESCRIPTION=%s", description));

    AUTO_STRINGS struct strings command = {0};
    AUTO_STRINGS struct strings answers = {0};
    strings_adopt(&command, xformat("%s/describe", library));
    if (script_ask(&command, own, 2, &answers, err) < 0) {
        if (err->kind == ERROR_SYSTEM)
            err->kind = ERROR_INPUT;
        return err->kind == ERROR_INPUT ? error_prefix(err, "subject %s", subject->name) : -1;
    }
    subject->version = xstrdup(answers.items[0]);
    subject->missing = xstrdup(answers.items[1]);
    return 0;
}
