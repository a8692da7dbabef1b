#include "faults/cuda/interposer/calls.h"

#include "faults/cuda/injection.h"
#include "faults/cuda/points.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static const char *points;
/* The thread's last error, if that was injected. Otherwise the runtime knows it. */
static _Thread_local cuda_status last_injected;

/* Read once, since getenv is not safe while another thread calls setenv. */
__attribute__((constructor)) static void read_points(void)
{
    const char *listed = getenv(INTERPOSER_POINTS_VARIABLE);
    points = listed ? strdup(listed) : NULL;
}

static bool is_last_error(const char *name, cuda_status status)
{
    bool is_runtime = strstr(name, "cuda");
    return is_runtime && status != CUDA_OK && status != CUDA_NOT_READY;
}

cuda_status call_begin(const char *name)
{
    cuda_status forced = injection_decide(points, name);
    if (is_last_error(name, forced))
        last_injected = forced;
    return forced;
}

cuda_status call_end(const char *name, cuda_status status)
{
    cuda_status injected = last_injected;
    if (!injected)
        return status;
    if (strcmp(name, "cudaPeekAtLastError") == 0)
        return injected;
    bool clears = strcmp(name, "cudaGetLastError") == 0;
    if (clears || is_last_error(name, status))
        last_injected = CUDA_OK;
    return clears ? injected : status;
}
