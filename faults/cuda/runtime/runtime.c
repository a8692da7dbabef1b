/* The stand-in's libcudart, built once for each RUNTIME_MAJOR. Each function asks whether it must
 * fail, and else calls the model. */
#include "faults/cuda/injection.h"
#include "faults/cuda/model/driver.h"
#include "faults/cuda/points.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC visibility push(default)
#define DECLARE(name, parameters, arguments) name##_fn name;
CUDA_FUNCTIONS(DECLARE)
cudaGetErrorName_fn cudaGetErrorName;
cudaGetErrorString_fn cudaGetErrorString;
cudaGetDriverEntryPoint_fn cudaGetDriverEntryPoint;
cudaGetDriverEntryPointByVersion_fn cudaGetDriverEntryPointByVersion;
#pragma GCC visibility pop

static struct cuda_calls calls;
static _Thread_local cuda_status last_error;

static cuda_status get_version(int *version)
{
    if (!version)
        return CUDA_INVALID_VALUE;
    *version = RUNTIME_MAJOR * 1000;
    return CUDA_OK;
}

static void fill_calls(void)
{
    calls = *stand_in_calls();
    calls.cudaRuntimeGetVersion = get_version;
}

static const struct cuda_calls *model(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_calls);
    return &calls;
}

static cuda_status forced_status(const char *name)
{
    cuda_status status = injection_decide(getenv(STAND_IN_POINTS_VARIABLE), name);
    if (cuda_is_sticky(status))
        stand_in_break(status);
    return status;
}

static cuda_status note_result(const char *name, cuda_status status)
{
    bool clears = strcmp(name, "cudaGetLastError") == 0;
    if (clears || strcmp(name, "cudaPeekAtLastError") == 0) {
        status = last_error ? last_error : status;
        if (clears)
            last_error = CUDA_OK;
    } else if (status && status != CUDA_NOT_READY) {
        last_error = status;
    }
    return status;
}

#define DEFINE_RUNTIME_CALL(name, parameters, arguments)                      \
    cuda_status name parameters                                               \
    {                                                                         \
        cuda_status forced = forced_status(#name);                            \
        return note_result(#name, forced ? forced : model()->name arguments); \
    }
CUDA_FUNCTIONS(DEFINE_RUNTIME_CALL)

#define DEFINE_DRIVER_CALL(name, parameters, arguments)   \
    static cuda_driver_status guarded_##name parameters   \
    {                                                     \
        cuda_status forced = forced_status(#name);        \
        return forced ? forced : model()->name arguments; \
    }
CUDA_DRIVER_FUNCTIONS(DEFINE_DRIVER_CALL)

const char *cudaGetErrorName(cuda_status status)
{
    return model()->cudaGetErrorName(status);
}

const char *cudaGetErrorString(cuda_status status)
{
    return model()->cudaGetErrorString(status);
}

cuda_status cudaGetDriverEntryPointByVersion(const char *name, void **function, unsigned version,
                                             unsigned long long flags, cuda_lookup *result)
{
    (void)version, (void)flags;
    *function = NULL;
    cuda_status status = forced_status(__func__);
    if (status || (status = cuInit(0)))
        return note_result(__func__, status);
#define MATCH(member, parameters, arguments) \
    if (strcmp(name, #member) == 0)          \
        *function = (void *)guarded_##member;
    CUDA_DRIVER_FUNCTIONS(MATCH)
    if (result)
        *result = *function == NULL; /* 1 is "not found" */
    return CUDA_OK;
}

cuda_status cudaGetDriverEntryPoint(const char *name, void **function, unsigned long long flags,
                                    cuda_lookup *result)
{
    return cudaGetDriverEntryPointByVersion(name, function, 0, flags, result);
}
