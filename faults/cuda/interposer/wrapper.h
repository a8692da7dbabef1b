/* The body of an interposed function. */
#pragma once

#include "faults/cuda/interposer/calls.h"
#include "faults/cuda/interposer/functions.h"

/* Replaces one of CUDA_DRIVER_FUNCTIONS by its wrapper, and leaves any other as it is. */
void wrap_driver_function(const char *name, void **function);

#define RETURN_STATUS(status) return status
#define RETURN_FOUND(status)                 \
    if ((status) == CUDA_OK)                 \
        wrap_driver_function(wanted, found); \
    return status

/* `finish` is RETURN_FOUND for FINDING_FUNCTIONS, and else RETURN_STATUS. */
#define DEFINE_WRAPPER(wrapper, name, parameters, arguments, original, finish)   \
    cuda_status wrapper parameters                                               \
    {                                                                            \
        cuda_status status = call_begin(#name);                                  \
        if (status)                                                              \
            return status;                                                       \
        __typeof__(wrapper) *call = original;                                    \
        status = call ? call_end(#name, call arguments) : CUDA_SYMBOL_NOT_FOUND; \
        finish(status);                                                          \
    }
