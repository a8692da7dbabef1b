#include "base/alloc.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *or_exit(void *memory)
{
    if (!memory) {
        fputs("loaderlab: out of memory\n", stderr);
        exit(ERROR_SYSTEM);
    }
    return memory;
}

void *xcalloc(size_t count, size_t size)
{
    return or_exit(calloc(count ? count : 1, size));
}

void *xrealloc(void *memory, size_t count, size_t size)
{
    return or_exit(reallocarray(memory, count ? count : 1, size));
}

char *xstrdup(const char *string)
{
    return or_exit(strdup(string));
}

char *xstrndup(const char *string, size_t length)
{
    return or_exit(strndup(string, length));
}

char *xvformat(const char *format, va_list arguments)
{
    char *string;
    return or_exit(vasprintf(&string, format, arguments) < 0 ? NULL : string);
}

char *xformat(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *string = xvformat(format, arguments);
    va_end(arguments);
    return string;
}

void *xgrow(void *items, size_t count, size_t size)
{
    return count & (count - 1) ? items : xrealloc(items, count ? 2 * count : 1, size);
}
