/* A pixel as a normalised element. The CPU path and the CUDA kernel share this, and so its bits. */
#pragma once

#include <stdint.h>

#ifdef __CUDACC__
#define KERNEL_CODE static __device__ inline
#else
#define KERNEL_CODE static inline
#endif

KERNEL_CODE float normalised(uint8_t pixel, float mean, float std)
{
    return ((float)pixel / 255.0f - mean) / std;
}

KERNEL_CODE uint32_t shift_to_nearest_even(uint32_t bits, uint32_t shift)
{
    uint32_t half = 1U << (shift - 1), kept = bits >> shift, rest = bits & (2 * half - 1);
    return kept + (rest > half || (rest == half && (kept & 1)));
}

KERNEL_CODE uint16_t narrow_to_float16(uint32_t bits)
{
    uint32_t sign = (bits >> 16) & 0x8000, exponent = (bits >> 23) & 0xff;
    uint32_t fraction = bits & 0x7fffff, rebias = 127 - 15;
    if (exponent > rebias + 30)
        return sign | (exponent == 0xff && fraction ? 0x7e00 : 0x7c00);
    if (exponent > rebias)
        return sign | shift_to_nearest_even((exponent - rebias) << 23 | fraction, 13);
    uint32_t subnormal_shift = 14 + rebias - exponent;
    return sign |
           (subnormal_shift > 24 ? 0 : shift_to_nearest_even(0x800000 | fraction, subnormal_shift));
}
