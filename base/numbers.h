/* Small sums on whole numbers. */
#pragma once

#include <stddef.h>
#include <stdint.h>

static inline int64_t lesser(int64_t first, int64_t second)
{
    return first < second ? first : second;
}

static inline int64_t greater(int64_t first, int64_t second)
{
    return first > second ? first : second;
}

/* -1, 0 or 1, as qsort wants. */
static inline int compare_numbers(int64_t first, int64_t second)
{
    return (first > second) - (first < second);
}

static inline size_t round_up(size_t value, size_t multiple)
{
    return (value + multiple - 1) / multiple * multiple;
}
