/* The inner loops of the pass. Every set gives the same bytes. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    PIXEL_BYTES = 4,  /* red, green, blue and one unused */
    WEIGHT_BITS = 14, /* the weights of one output add up to 1 << WEIGHT_BITS */
    TAP_GROUP = 4,    /* the taps of a filter come in multiples of this */
    PIXEL_GROUP = 16, /* kernels may round a count of pixels up to a multiple of this */
};

/* For each output, a run of inputs and their weights. */
struct filter {
    int taps;
    int32_t *first;   /* the run's first input */
    int32_t *count;   /* its length; the weights after it are 0 */
    int16_t *weights; /* `taps` for each output */
};

/* Element i of a run has mean[i % 3] and std[i % 3]. They go on, for a vector from any of these. */
struct scaling {
    float mean[2 + 8], std[2 + 8];
};

struct kernels {
    /* Sums `count` rows. `rows` and `weights` have an even number of valid entries. */
    void (*blend_rows)(uint8_t *out, const uint8_t *const *rows, const int16_t *weights, int count,
                       int pixels);
    /* Reads up to filter->taps pixels from each `first`. */
    void (*blend_columns)(uint8_t *out, const uint8_t *row, const struct filter *filter,
                          int pixels);

    /* The rest may all be NULL: the output then goes by its table, element by element. */

    /* Drops each pixel's unused byte, and puts the channels `plane` bytes apart unless that is 0.
     * May write up to a group of pixels too many. */
    void (*arrange)(uint8_t *out, const uint8_t *in, int pixels, size_t plane);
    /* May write around the cache, since no sample is read before a whole batch is written. */
    void (*normalise)(float *out, const uint8_t *in, size_t count, const struct scaling *scaling);
    /* Orders such writes before the later ones that tell another thread of the sample. */
    void (*publish)(void);
};

extern const struct kernels portable_kernels;
/* NULL if this processor lacks the instructions. */
const struct kernels *avx2_kernels(void);
const struct kernels *avx512_kernels(void);
const struct kernels *best_kernels(void);
