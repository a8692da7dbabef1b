#include "lab/suite/subject.h"

#include "base/files.h"
#include "base/names.h"
#include "lab/suite/script.h"

#include <string.h>

#define SUFFIX ".bash"

static int stem_length(const char *file)
{
    return (int)(strlen(file) - (ends_with(file, SUFFIX) ? strlen(SUFFIX) : 0));
}

int subject_names(const char *built_in, struct strings *names, struct error *err)
{
    AUTO_FREE char *folder = xformat("%s/subjects", built_in);
    AUTO_STRINGS struct strings files = {0};
    if (directory_list(folder, &files, err) < 0)
        return -1;
    for (size_t i = 0; i < files.count; i++) {
        if (ends_with(files.items[i], SUFFIX))
            strings_adopt(names, xformat("%.*s", stem_length(files.items[i]), files.items[i]));
    }
    return 0;
}

/* The path of the adapter for a built-in subject, or NULL with the names that there are. */
static char *find_built_in(const char *built_in, const char *name, struct error *err)
{
    AUTO_STRINGS struct strings names = {0};
    if (subject_names(built_in, &names, err) < 0)
        return NULL;
    if (strings_contain(&names, name))
        return xformat("%s/subjects/%s" SUFFIX, built_in, name);
    names_refuse(&names, name, "a subject, or the path of an adapter", err);
    return NULL;
}

static char *find_adapter(const char *built_in, const char *name, struct error *err)
{
    if (!strchr(name, '/') && !ends_with(name, SUFFIX))
        return find_built_in(built_in, name, err);
    if (is_directory(name)) {
        error_set(err, ERROR_INPUT, "the adapter %s is a directory", name);
        return NULL;
    }
    char *path = access(name, R_OK) == 0 ? realpath(name, NULL) : NULL;
    if (!path)
        error_errno(err, ERROR_INPUT, "cannot read the adapter %s", name);
    return path;
}

int subject_find(struct subject *subject, const char *given, const char *built_in,
                 struct error *err)
{
    const char *slash = strrchr(given, '/');
    const char *colon = strchrnul(slash ? slash : given, ':');
    AUTO_FREE char *name = xstrndup(given, (size_t)(colon - given));
    subject->adapter = find_adapter(built_in, name, err);
    if (!subject->adapter)
        return -1;
    const char *file = strrchr(subject->adapter, '/') + 1;
    subject->name = xformat("%.*s%s", stem_length(file), file, colon);
    subject->variant = xstrdup(colon + (*colon == ':'));
    return 0;
}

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

void subject_free(struct subject *subject)
{
    free(subject->name);
    free(subject->adapter);
    free(subject->variant);
    free(subject->version);
    free(subject->missing);
    strings_free(&subject->variables);
}
