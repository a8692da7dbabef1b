/* What happens before and after each interposed call. The device stays sound, so injected errors
 * are remembered here. */
#pragma once

#include "base/cuda_api.h"

/* The error that the call must return without running, or CUDA_OK. */
cuda_status call_begin(const char *name);
/* What a call that has run returns to the program. */
cuda_status call_end(const char *name, cuda_status status);
