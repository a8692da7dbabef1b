/* For libraries that are preloaded into other people's programs (packaging/cmake/Preload.cmake). */
#pragma once

#include <dlfcn.h>

#define EXPORTED __attribute__((visibility("default")))

/* The C library's dlsym, for a library that has one of its own. */
static inline __typeof__(dlsym) *real_dlsym(void)
{
    static void *_Atomic found;
    if (!found)
        found = dlvsym(RTLD_NEXT, "dlsym", FIRST_GLIBC);
    return found;
}

/* The dlsym that the program would call without this library: perhaps another preloaded one's. */
static inline __typeof__(dlsym) *next_dlsym(void)
{
    static void *_Atomic found;
    if (!found)
        found = real_dlsym()(RTLD_NEXT, "dlsym");
    return found;
}
