/* The runtime's functions that the interposer stands before, besides CUDA_FUNCTIONS. */
#pragma once

#include "base/cuda_api.h"

typedef struct {
    unsigned x, y, z;
} cuda_extent;
typedef struct cudaLaunchConfig_st cuda_launch_settings;
typedef struct CUkern_st *cuda_kernel_handle;

/* X(name, parameters, arguments) */
// clang-format off
#define LAUNCH(X, name, kernel_type) \
    X(name, \
      (kernel_type kernel, cuda_extent grid, cuda_extent block, void **parameters, \
       size_t shared_bytes, cuda_stream stream), \
      (kernel, grid, block, parameters, shared_bytes, stream))

/* nvcc 13 compiles <<<...>>> to the second. */
#define LAUNCH_FUNCTIONS(X) \
    LAUNCH(X, cudaLaunchKernel, const void *) \
    LAUNCH(X, __cudaLaunchKernel, cuda_kernel_handle) \
    X(cudaLaunchKernelExC, \
      (const cuda_launch_settings *settings, const void *kernel, void **parameters), \
      (settings, kernel, parameters))

/* What a program calls instead when it is built with --default-stream per-thread. */
#define PER_THREAD_FUNCTIONS(X) \
    LAUNCH(X, cudaLaunchKernel_ptsz, const void *) \
    LAUNCH(X, __cudaLaunchKernel_ptsz, cuda_kernel_handle) \
    X(cudaLaunchKernelExC_ptsz, \
      (const cuda_launch_settings *settings, const void *kernel, void **parameters), \
      (settings, kernel, parameters)) \
    X(cudaMemcpy_ptds, (void *to, const void *from, size_t bytes, cuda_direction direction), \
      (to, from, bytes, direction)) \
    X(cudaMemcpyAsync_ptsz, \
      (void *to, const void *from, size_t bytes, cuda_direction direction, cuda_stream stream), \
      (to, from, bytes, direction, stream)) \
    X(cudaStreamSynchronize_ptsz, (cuda_stream stream), (stream)) \
    X(cudaStreamWaitEvent_ptsz, (cuda_stream stream, cuda_event event, unsigned flags), \
      (stream, event, flags)) \
    X(cudaEventRecord_ptsz, (cuda_event event, cuda_stream stream), (event, stream))

#define RUNTIME_FUNCTIONS(X) CUDA_FUNCTIONS(X) LAUNCH_FUNCTIONS(X) PER_THREAD_FUNCTIONS(X)

/* These hand out CUDA_DRIVER_FUNCTIONS. */
#define FINDING_FUNCTIONS(X) \
    X(cudaGetDriverEntryPoint, \
      (const char *wanted, void **found, unsigned long long flags, cuda_lookup *result), \
      (wanted, found, flags, result)) \
    X(cudaGetDriverEntryPointByVersion, \
      (const char *wanted, void **found, unsigned version, unsigned long long flags, \
       cuda_lookup *result), \
      (wanted, found, version, flags, result))
// clang-format on
