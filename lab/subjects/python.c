#include "lab/subjects/python.h"

#include "base/files.h"

/* Where ci/peers puts it, as in ci/common.bash. */
static char *installed_python(const char *environment)
{
    const char *envs = getenv("LOADERLAB_ENVS"), *cache = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME");
    if (envs && *envs)
        return xformat("%s/%s/bin/python", envs, environment);
    if (cache && *cache)
        return xformat("%s/loaderlab/envs/%s/bin/python", cache, environment);
    return xformat("%s/.cache/loaderlab/envs/%s/bin/python", home ? home : "", environment);
}

char *python_find(const char *environment, const char *given, struct error *err)
{
    AUTO_FREE char *installed = installed_python(environment);
    char *python = program_find(given ? given : installed);
    if (!python && given)
        error_set(err, ERROR_INPUT, "--python: there is no program %s", given);
    AUTO_SUBJECT_CATALOG struct subject_catalog catalog = {0};
    if (python || given || subject_catalog_load(&catalog, err) < 0)
        return python;
    const struct subject_info *info = subject_catalog_get(&catalog, environment);
    if (!(info && info->pinned) && (python = program_find("python3")))
        return python;
    AUTO_FREE char *advice = python_advice(environment);
    error_set(err, ERROR_UNSUPPORTED, "%s is not installed: %s", environment, advice);
    return NULL;
}

char *python_advice(const char *name)
{
    AUTO_SUBJECT_CATALOG struct subject_catalog catalog = {0};
    subject_catalog_load(&catalog, &(struct error){0});
    const struct subject_info *info = subject_catalog_get(&catalog, name);
    if (info && !info->install)
        info = subject_catalog_get(&catalog, name = info->environment);
    return info && info->install
               ? xformat("%s, or name your interpreter with --python", info->install)
               : xformat("run ci/peers %s, or name your interpreter with --python", name);
}
