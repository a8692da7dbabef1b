/* The names by which Python imports files, so that a copy of any age is recognised. */
#pragma once

#include <stdbool.h>

/* The top package that holds the source at `path`, or else the module's own name. NULL if it is no
 * Python source, or the standard library's. The caller frees it. */
char *module_top_name(const char *path);
/* What follows site-packages or dist-packages, from the slash on; or NULL. */
const char *module_below_site(const char *path);
/* Whether it is an archive, from which Python imports without opening each module. */
bool module_is_archive(const char *path);
