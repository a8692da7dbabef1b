/* Both blends put two taps of one channel side by side, so that one madd weighs and adds them. */
#include "loader/image/kernels_avx2.h"

#include "loader/common/element.h"

#ifdef __x86_64__

#include <immintrin.h>
#include <stdbool.h>
#include <string.h>

#define AVX2 __attribute__((target("avx2")))

enum {
    VECTOR_PIXELS = 8
};

/* Four vectors of 32-bit sums. */
struct sums {
    __m256i a, b, c, d;
};

AVX2 static inline struct sums sums_start(void)
{
    __m256i half = _mm256_set1_epi32(1 << (WEIGHT_BITS - 1));
    return (struct sums){half, half, half, half};
}

AVX2 static inline void sums_store(uint8_t *out, struct sums sums)
{
    __m256i low = _mm256_packs_epi32(_mm256_srai_epi32(sums.a, WEIGHT_BITS),
                                     _mm256_srai_epi32(sums.b, WEIGHT_BITS));
    __m256i high = _mm256_packs_epi32(_mm256_srai_epi32(sums.c, WEIGHT_BITS),
                                      _mm256_srai_epi32(sums.d, WEIGHT_BITS));
    _mm256_storeu_si256((__m256i *)out, _mm256_packus_epi16(low, high));
}

AVX2 static inline __m256i add_weighted(__m256i sum, __m256i pairs, __m256i weights)
{
    return _mm256_add_epi32(sum, _mm256_madd_epi16(pairs, weights));
}

AVX2 static void blend_rows(uint8_t *out, const uint8_t *const *rows, const int16_t *weights,
                            int count, int pixels)
{
    const __m256i zero = _mm256_setzero_si256();
    for (int at = 0; at < pixels * PIXEL_BYTES; at += VECTOR_PIXELS * PIXEL_BYTES) {
        struct sums sums = sums_start();
        for (int tap = 0; tap < count; tap += 2) {
            /* Not _mm_loadu_si32, which fills the wrong lane in gcc before 11.3. */
            int32_t two_weights;
            memcpy(&two_weights, weights + tap, sizeof two_weights);
            __m256i pair = _mm256_set1_epi32(two_weights);
            __m256i upper = _mm256_loadu_si256((const __m256i *)(rows[tap] + at));
            __m256i lower = _mm256_loadu_si256((const __m256i *)(rows[tap + 1] + at));
            __m256i low = _mm256_unpacklo_epi8(upper, lower);
            __m256i high = _mm256_unpackhi_epi8(upper, lower);
            sums.a = add_weighted(sums.a, _mm256_unpacklo_epi8(low, zero), pair);
            sums.b = add_weighted(sums.b, _mm256_unpackhi_epi8(low, zero), pair);
            sums.c = add_weighted(sums.c, _mm256_unpacklo_epi8(high, zero), pair);
            sums.d = add_weighted(sums.d, _mm256_unpackhi_epi8(high, zero), pair);
        }
        sums_store(out + at, sums);
    }
}

/* Adds four taps for output 0 in the low lane and for output 4 in the high lane. */
AVX2 static inline __m256i add_four_taps(__m256i sum, const uint8_t *row, const int32_t *first,
                                         const int16_t *weights, size_t taps)
{
    const __m256i near = _mm256_broadcastsi128_si256(
        _mm_setr_epi8(0, -1, 4, -1, 1, -1, 5, -1, 2, -1, 6, -1, 3, -1, 7, -1));
    const __m256i far = _mm256_broadcastsi128_si256(
        _mm_setr_epi8(8, -1, 12, -1, 9, -1, 13, -1, 10, -1, 14, -1, 11, -1, 15, -1));
    __m256i in = _mm256_loadu2_m128i((const __m128i *)(row + first[4] * PIXEL_BYTES),
                                     (const __m128i *)(row + first[0] * PIXEL_BYTES));
    __m256i four =
        _mm256_blend_epi32(_mm256_broadcastq_epi64(_mm_loadu_si64(weights)),
                           _mm256_broadcastq_epi64(_mm_loadu_si64(weights + 4 * taps)), 0xf0);
    sum = add_weighted(sum, _mm256_shuffle_epi8(in, near), _mm256_shuffle_epi32(four, 0x00));
    return add_weighted(sum, _mm256_shuffle_epi8(in, far), _mm256_shuffle_epi32(four, 0x55));
}

AVX2 static void blend_columns(uint8_t *out, const uint8_t *row, const struct filter *filter,
                               int pixels)
{
    const size_t taps = (size_t)filter->taps;
    const int32_t *first = filter->first;
    const int16_t *group = filter->weights;
    for (int x = 0; x < pixels;
         x += VECTOR_PIXELS, first += VECTOR_PIXELS, group += VECTOR_PIXELS * taps) {
        struct sums sums = sums_start();
        for (size_t tap = 0; tap < taps; tap += TAP_GROUP) {
            const uint8_t *in = row + tap * PIXEL_BYTES;
            const int16_t *weights = group + tap;
            sums.a = add_four_taps(sums.a, in, first, weights, taps);
            sums.b = add_four_taps(sums.b, in, first + 1, weights + taps, taps);
            sums.c = add_four_taps(sums.c, in, first + 2, weights + 2 * taps, taps);
            sums.d = add_four_taps(sums.d, in, first + 3, weights + 3 * taps, taps);
        }
        sums_store(out + x * PIXEL_BYTES, sums);
    }
}

AVX2 void avx2_arrange(uint8_t *out, const uint8_t *in, int pixels, size_t plane)
{
    const __m256i within_lanes = _mm256_broadcastsi128_si256(
        plane ? _mm_setr_epi8(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15)
              : _mm_setr_epi8(0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, 3, 7, 11, 15));
    const __m256i across_lanes = plane ? _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7)
                                       : _mm256_setr_epi32(0, 1, 2, 4, 5, 6, 3, 7);
    const size_t third = plane ? plane : VECTOR_PIXELS, step = (plane ? 1 : 3) * VECTOR_PIXELS;
    for (int x = 0; x < pixels; x += VECTOR_PIXELS, out += step) {
        __m256i bytes = _mm256_loadu_si256((const __m256i *)(in + x * PIXEL_BYTES));
        bytes = _mm256_permutevar8x32_epi32(_mm256_shuffle_epi8(bytes, within_lanes), across_lanes);
        __m128i low = _mm256_castsi256_si128(bytes);
        _mm_storeu_si64(out, low);
        _mm_storeu_si64(out + third, _mm_unpackhi_epi64(low, low));
        _mm_storeu_si64(out + 2 * third, _mm256_extracti128_si256(bytes, 1));
    }
}

/* Multiplying by reciprocals would round otherwise than torchvision and the table do. */
AVX2 void avx2_normalise(float *out, const uint8_t *in, size_t count, const struct scaling *scaling)
{
    const size_t cache_line = 64;
    bool whole_lines = (uintptr_t)out % cache_line == 0 && count * sizeof *out % cache_line == 0;
    size_t i = 0;
    for (size_t phase = 0; i + 8 <= count; i += 8, phase = phase ? phase - 1 : 2) {
        __m256 value = _mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(_mm_loadu_si64(in + i)));
        value = _mm256_div_ps(value, _mm256_set1_ps(255.0f));
        value = _mm256_sub_ps(value, _mm256_loadu_ps(scaling->mean + phase));
        value = _mm256_div_ps(value, _mm256_loadu_ps(scaling->std + phase));
        if (whole_lines)
            _mm256_stream_ps(out + i, value);
        else
            _mm256_storeu_ps(out + i, value);
    }
    for (; i < count; i++)
        out[i] = normalised(in[i], scaling->mean[i % 3], scaling->std[i % 3]);
}

void avx2_publish(void)
{
    _mm_sfence();
}

const struct kernels *avx2_kernels(void)
{
    static const struct kernels kernels = {blend_rows, blend_columns, avx2_arrange, avx2_normalise,
                                           avx2_publish};
    return __builtin_cpu_supports("avx2") ? &kernels : NULL;
}

#else

const struct kernels *avx2_kernels(void)
{
    return NULL;
}

#endif
