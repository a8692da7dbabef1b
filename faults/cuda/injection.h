/* Decides whether a CUDA call must fail, for the stand-in and for the interposer alike. */
#pragma once

#include "base/cuda_api.h"

/* The error that the function `name` must return without running, or CUDA_OK. It asks the agent
 * if the function's point is in the comma-separated `points`, which may be NULL. */
cuda_status injection_decide(const char *points, const char *name);
