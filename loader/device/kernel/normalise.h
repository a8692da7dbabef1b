/* What one thread of the kernel does. This code is compiled three times: by nvcc, as the CUDA
 * stand-in's plug-in, and for a device that cannot load the kernel. */
#pragma once

#include "loader/common/element.h"

#include <loaderlab/types.h>
#include <string.h>

#define NORMALISE_KERNEL_NAME "loaderlab_normalise"

struct normalise_job {
    const uint8_t *pixels; /* NHWC */
    void *elements;
    uint64_t pixel_count, pixels_per_sample;
    float mean[3], std[3];
    ll_dtype dtype; /* not uint8 */
    ll_layout layout;
};

KERNEL_CODE void store_element(const struct normalise_job *job, uint64_t index, float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    if (job->dtype == LL_DTYPE_FLOAT32)
        ((float *)job->elements)[index] = value;
    else if (job->dtype == LL_DTYPE_FLOAT16)
        ((uint16_t *)job->elements)[index] = narrow_to_float16(bits);
    else
        ((uint16_t *)job->elements)[index] = shift_to_nearest_even(bits, 16);
}

/* The grid is rounded up to whole blocks, so `pixel` may be past the end. */
KERNEL_CODE void normalise_pixel(const struct normalise_job *job, uint64_t pixel)
{
    if (pixel >= job->pixel_count)
        return;
    uint64_t first = 3 * pixel, channel_step = 1;
    if (job->layout == LL_LAYOUT_NCHW) {
        first -= 2 * (pixel % job->pixels_per_sample);
        channel_step = job->pixels_per_sample;
    }
    for (int channel = 0; channel < 3; channel++) {
        uint8_t level = job->pixels[3 * pixel + channel];
        store_element(job, first + channel * channel_step,
                      normalised(level, job->mean[channel], job->std[channel]));
    }
}
