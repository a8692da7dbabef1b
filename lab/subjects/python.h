/* Which interpreter runs a framework, for suite, bench and reproduce alike. */
#pragma once

#include "lab/subjects/catalog.h"

/* `loaderlab --find-python ENVIRONMENT [GIVEN]` prints python_find's answer, for needs_python. */
#define FIND_PYTHON_FLAG "--find-python"

/* `given`, which is the user's --python or NULL; else that of `ci/peers ENVIRONMENT`; else python3.
 * ERROR_INPUT if `given` is no program, and ERROR_UNSUPPORTED if nothing will do. The caller frees
 * the path. */
char *python_find(const char *environment, const char *given, struct error *err);
/* What to do when that interpreter lacks the subject or environment `name`. The caller frees it. */
NEVER_NULL char *python_advice(const char *name);
