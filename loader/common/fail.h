/* Fills in an ll_error without allocating. Both return -1; `path` may be NULL. */
#pragma once

#include "base/error.h"

#include <loaderlab/types.h>

PRINTF_LIKE(4)
int loader_fail(ll_error *err, ll_code code, const char *path, const char *format, ...);
/* Appends the text of errno. An errno that means exhaustion gives LL_E_RESOURCE, not `code`. */
PRINTF_LIKE(4)
int loader_fail_errno(ll_error *err, ll_code code, const char *path, const char *format, ...);

/* Adds to the message of an error that is filled in already. */
PRINTF_LIKE(2) void loader_fail_append(ll_error *err, const char *format, ...);
/* What a file with this error is: "truncated", "corrupt" and so on. */
const char *loader_fail_adjective(ll_code code);
