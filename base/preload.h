/* For libraries that are preloaded into other people's programs (packaging/cmake/Preload.cmake). */
#pragma once

#include <dlfcn.h>

#define EXPORTED __attribute__((visibility("default")))
