/* A library that is linked to the runtime, as PyTorch's are (interposer.bats). */
#include "base/cuda_api.h"

#include <stdio.h>

cudaGetDeviceCount_fn cudaGetDeviceCount;
cudaGetLastError_fn cudaGetLastError;
cudaPeekAtLastError_fn cudaPeekAtLastError;
cudaRuntimeGetVersion_fn cudaRuntimeGetVersion;

/* Prints three results, each with the last error as it is peeked at, taken, and taken again. */
void count_devices(void)
{
    for (int call = 0, count; call < 3; call++) {
        printf("count %u", cudaGetDeviceCount(&count));
        printf(", peek %u", cudaPeekAtLastError());
        printf(", last %u", cudaGetLastError());
        printf(", again %u\n", cudaGetLastError());
    }
}

void print_version(void)
{
    int version = 0;
    cudaRuntimeGetVersion(&version);
    printf("version %d\n", version);
}

/* The compiler makes this a jump, so the runtime is called from wherever this was. */
cuda_status pass_on(int *count)
{
    return cudaGetDeviceCount(count);
}
