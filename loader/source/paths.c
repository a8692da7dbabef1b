#include "loader/source/paths.h"

#include "loader/common/fail.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

int path_join(char joined[PATH_MAX], const char *directory, const char *name, ll_error *err)
{
    size_t length = name[0] == '/' ? 0 : strlen(directory);
    const char *slash = length > 0 && name[0] && directory[length - 1] != '/' ? "/" : "";
    if (snprintf(joined, PATH_MAX, "%.*s%s%s", (int)length, directory, slash, name) < PATH_MAX)
        return 0;
    return loader_fail(err, LL_E_LIMIT, joined, "a path is longer than %d bytes: %.200s...",
                       PATH_MAX - 1, joined);
}

int path_absolute(char absolute[PATH_MAX], const char *path, ll_error *err)
{
    char directory[PATH_MAX] = "";
    if (path[0] != '/' && !getcwd(directory, sizeof directory))
        return loader_fail_errno(err, LL_E_IO, path, "cannot find the working directory");
    while (strncmp(path, "./", 2) == 0)
        path += 1 + strspn(path + 1, "/");
    return path_join(absolute, directory, strcmp(path, ".") == 0 ? "" : path, err);
}

bool path_has_suffix(const char *path, const char *const *suffixes)
{
    size_t length = strlen(path);
    for (; *suffixes; suffixes++) {
        size_t suffix_length = strlen(*suffixes);
        if (length >= suffix_length && strcasecmp(path + length - suffix_length, *suffixes) == 0)
            return true;
    }
    return false;
}
