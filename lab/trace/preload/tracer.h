/* The library that --trace-cuda preloads into every process of the subject.
 *
 * It runs inside cuInit and fork, where the caller may hold any lock, and other threads may wait
 * for that one while they hold the GIL, the dynamic linker's lock or malloc's. So there it takes
 * none of them. Functions are looked up beforehand, when the program takes the linker's lock
 * itself.
 */
#pragma once

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>

enum {
    FRAMES_MAX = 64
};

/* The frames of an event (lab/trace/events.h), each with a tab before it. */
struct stack {
    char text[16384];
    size_t length;
};

/* The calling thread's Python frames, or its native ones if it has none. */
void stack_capture(struct stack *stack);
PRINTF_LIKE(2) void stack_add_frame(struct stack *stack, const char *format, ...);

/* Finds CPython's functions, if it is loaded. This takes the linker's lock. */
void python_look_up(void);
void python_add_frames(struct stack *stack);

/* Asks the driver, if it is loaded, in a way that does not initialise it. */
bool driver_is_initialised(void);

/* This process is about to initialise CUDA. The stand-in calls it too, since it has no cuInit
 * between its runtime and its driver. */
void loaderlab_trace_cuda_init(void);
