/* xxHash, compiled in, so that the library does not depend on another. */
#pragma once

#ifndef __clang_analyzer__ /* which misreads how xxHash allows NULL for an empty input */
#define XXH_INLINE_ALL
#endif
#include <xxhash.h>
