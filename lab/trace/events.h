/* What the preloaded tracer tells the host: lines in a file beside the ledger, with tabs between
 * their fields.
 *
 *   init  PID  FRAME...        it initialised CUDA; no frame if that was only noticed later
 *   fork  PID  INIT  FRAME...  it was forked there, after the process INIT had initialised CUDA
 *   early PID                  it was forked, and CUDA had not been initialised
 *   exec  PID                  it runs a new program
 *
 * Frames go from the innermost outwards, and are all Python's or all native:
 *
 *   pLINE FUNCTION FILE
 *   nADDRESS SYMBOL OBJECT      the address is hexadecimal, as addr2line takes it; ? is no symbol
 */
#pragma once

#define TRACE_FILE "cuda-trace"
#define TRACE_LIBRARY "lib/loaderlab/libtrace-cuda.so"
/* Holds a libcuda.so.1 that has no device. */
#define TRACE_DRIVER_DIR "lib/loaderlab/cuda-empty"
