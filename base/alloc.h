/* Allocation that ends the program when memory runs out. For programs, never for libloaderlab. */
#pragma once

#include "base/error.h"

#include <stdarg.h>
#include <stddef.h>

#define NEVER_NULL __attribute__((returns_nonnull))

NEVER_NULL void *xcalloc(size_t count, size_t size);
NEVER_NULL void *xrealloc(void *memory, size_t count, size_t size);
NEVER_NULL char *xstrdup(const char *string);
NEVER_NULL char *xstrndup(const char *string, size_t length);
NEVER_NULL PRINTF_LIKE(1) char *xformat(const char *format, ...);
NEVER_NULL __attribute__((format(printf, 1, 0))) char *xvformat(const char *format,
                                                                va_list arguments);
/* Room for one more than `count`, in steps that double. */
NEVER_NULL void *xgrow(void *items, size_t count, size_t size);
