#include "loader/common/fail.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void fill(ll_error *err, ll_code code, int errnum, const char *path)
{
    err->code = code;
    err->errnum = errnum;
    snprintf(err->path, sizeof err->path, "%s", path ? path : "");
}

int loader_fail(ll_error *err, ll_code code, const char *path, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(err->message, sizeof err->message, format, arguments);
    va_end(arguments);
    fill(err, code, 0, path);
    return -1;
}

int loader_fail_errno(ll_error *err, ll_code code, const char *path, const char *format, ...)
{
    int cause = errno;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(err->message, sizeof err->message, format, arguments);
    va_end(arguments);

    char scratch[128];
    loader_fail_append(err, ": %s", strerror_r(cause, scratch, sizeof scratch));
    int exhausted = cause == ENOMEM || cause == EMFILE || cause == ENFILE;
    fill(err, exhausted ? LL_E_RESOURCE : code, cause, path);
    return -1;
}

void loader_fail_append(ll_error *err, const char *format, ...)
{
    size_t used = strlen(err->message);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(err->message + used, sizeof err->message - used, format, arguments);
    va_end(arguments);
}

const char *loader_fail_adjective(ll_code code)
{
    return code == LL_E_TRUNCATED     ? "truncated"
           : code == LL_E_UNSUPPORTED ? "unsupported"
           : code == LL_E_LIMIT       ? "beyond a limit"
                                      : "corrupt";
}
