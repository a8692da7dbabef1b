/* Paths as text: nothing here looks at a file. */
#pragma once

#include <limits.h>
#include <loaderlab/types.h>
#include <stdbool.h>

/* `name` alone if it is absolute or `directory` is empty. */
int path_join(char joined[PATH_MAX], const char *directory, const char *name, ll_error *err);
/* Starts from the working directory. Links stay as they are spelt. */
int path_absolute(char absolute[PATH_MAX], const char *path, ll_error *err);
/* Whether it ends with one of a NULL-terminated list, in either case. */
bool path_has_suffix(const char *path, const char *const *suffixes);
