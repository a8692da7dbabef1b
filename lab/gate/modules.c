#include "lab/gate/modules.h"

#include "base/files.h"

#include <fnmatch.h>
#include <string.h>

const char *module_below_site(const char *path)
{
    const char *site = strstr(path, "/site-packages/");
    site = site ? site : strstr(path, "/dist-packages/");
    return site ? strchr(site + 1, '/') : NULL;
}

/* The last part of the path whose directory is no package. */
static const char *find_top(const char *path)
{
    const char *slash = strrchr(path, '/');
    while (slash > path) {
        AUTO_FREE char *mark = xformat("%.*s/__init__.py", (int)(slash - path), path);
        if (!path_exists(mark))
            break;
        slash = memrchr(path, '/', (size_t)(slash - path));
    }
    return slash;
}

char *module_top_name(const char *path)
{
    const char *top = module_below_site(path);
    if (*path != '/' || !ends_with(path, ".py") ||
        (!top && fnmatch("*/lib*/python[23]*/*", path, 0) == 0))
        return NULL;
    top = (top ? top : find_top(path)) + 1;
    return xstrndup(top, strcspn(top, "./"));
}

bool module_is_archive(const char *path)
{
    return fnmatch("*.@(egg|whl|pyz|pex)", path, FNM_EXTMATCH) == 0;
}
