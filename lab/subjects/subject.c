#include "lab/subjects/subject.h"

#include "base/files.h"
#include "lab/subjects/catalog.h"

static char *find_built_in(const char *name, struct error *err)
{
    AUTO_SUBJECT_CATALOG struct subject_catalog catalog = {0};
    if (subject_catalog_load(&catalog, err) < 0)
        return NULL;
    const struct subject_info *info = subject_catalog_find(&catalog, SUBJECT_FOR_SUITE, name, err);
    return info ? xstrdup(info->adapter) : NULL;
}

static char *find_adapter(const char *name, struct error *err)
{
    if (is_directory(name)) {
        error_set(err, ERROR_INPUT, "the adapter %s is a directory", name);
        return NULL;
    }
    char *path = access(name, R_OK) == 0 ? realpath(name, NULL) : NULL;
    if (!path)
        error_errno(err, ERROR_INPUT, "cannot read the adapter %s", name);
    return path;
}

int subject_find(struct subject *subject, const char *given, struct error *err)
{
    const char *slash = strrchr(given, '/');
    const char *colon = strchrnul(slash ? slash : given, ':');
    AUTO_FREE char *name = xstrndup(given, (size_t)(colon - given));
    subject->is_built_in = !slash && !ends_with(name, ADAPTER_SUFFIX);
    subject->adapter = subject->is_built_in ? find_built_in(name, err) : find_adapter(name, err);
    if (!subject->adapter)
        return -1;
    AUTO_FREE char *stem = adapter_name(subject->adapter);
    subject->name = xformat("%s%s", stem, colon);
    return 0;
}

void subject_free(struct subject *subject)
{
    free(subject->name);
    free(subject->adapter);
    free(subject->version);
    free(subject->missing);
    strings_free(&subject->variables);
    strings_free(&subject->found);
}
