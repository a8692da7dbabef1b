/* The bytes by which a format is known. */
#pragma once

#include <stdbool.h>
#include <string.h>

static inline bool has_signature(const void *bytes, size_t length, size_t offset,
                                 const char *signature)
{
    size_t needed = strlen(signature);
    return length >= offset + needed &&
           memcmp((const char *)bytes + offset, signature, needed) == 0;
}
