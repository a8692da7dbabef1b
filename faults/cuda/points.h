/* The CUDA functions that are fault points, and how a trial sets them up. */
#pragma once

/* Holds libcudart.so.12, libcudart.so.13 and libcuda.so.1; goes first in LD_LIBRARY_PATH. */
#define STAND_IN_MODEL_DIR "lib/loaderlab/cuda-model"
/* The comma-separated functions that ask the agent before they run (base/agent_link.h). */
#define STAND_IN_POINTS_VARIABLE "LOADERLAB_CUDA_POINTS"
/* If set, a process that made a mistake or leaked on the model exits with STAND_IN_STRICT_STATUS.
 */
#define STAND_IN_STRICT_VARIABLE "LOADERLAB_CUDA_STRICT"
#define STAND_IN_STRICT_STATUS 70

/* Preloaded before a real runtime. It has its own variable, so that no call is counted twice. */
#define INTERPOSER_LIBRARY "lib/loaderlab/libinterpose-cuda.so"
#define INTERPOSER_POINTS_VARIABLE "LOADERLAB_CUDA_INTERPOSE"

/* cudaLaunchKernel is the point of every form of launch, the driver's cuLaunchKernel too. */
// clang-format off
#define CUDA_POINTS(X) \
    X(cudaGetDeviceCount) X(cudaSetDevice) X(cudaDeviceSynchronize) \
    X(cudaThreadExchangeStreamCaptureMode) \
    X(cudaMalloc) X(cudaFree) X(cudaHostAlloc) X(cudaFreeHost) \
    X(cudaHostRegister) X(cudaHostUnregister) X(cudaMemcpy) X(cudaMemcpyAsync) \
    X(cudaStreamCreateWithFlags) X(cudaStreamSynchronize) X(cudaStreamWaitEvent) \
    X(cudaStreamDestroy) X(cudaEventCreateWithFlags) X(cudaEventRecord) X(cudaEventQuery) \
    X(cudaEventSynchronize) X(cudaEventDestroy) \
    X(cuModuleLoadData) X(cuModuleGetFunction) X(cuModuleUnload) X(cudaLaunchKernel)
// clang-format on
