/* The life of the model: initialisation, what a fork does to it, and sticky errors. */
#include "faults/cuda/model/driver.h"

#include "base/text.h"
#include "faults/cuda/model/model.h"
#include "faults/cuda/points.h"

#include <ctype.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    DRIVER_VERSION = 13000
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic pid_t initialised_by;
static atomic_int device_count;
static atomic_uint sticky_error;
static atomic_size_t mistakes;
static _Thread_local int current_device;
static _Thread_local cuda_capture_mode capture_mode;

/* As with the real driver, the list ends at its first entry that names no device. */
static int count_visible_devices(void)
{
    const char *entry = getenv("CUDA_VISIBLE_DEVICES");
    if (!entry)
        return 1;
    int count = 0;
    while (isdigit((unsigned char)*entry) || starts_with(entry, "GPU-") ||
           starts_with(entry, "MIG-")) {
        count++;
        entry += strcspn(entry, ",");
        entry += *entry == ',';
    }
    return count;
}

/* Defined only under --trace-cuda. */
__attribute__((weak, visibility("default"))) void loaderlab_trace_cuda_init(void);

/* Takes no lock: in a forked child, a thread that no longer exists may hold it. */
static cuda_status initialise(void)
{
    if (!initialised_by) {
        if (loaderlab_trace_cuda_init)
            loaderlab_trace_cuda_init();
        device_count = count_visible_devices();
        initialised_by = getpid();
    }
    if (initialised_by != getpid())
        return CUDA_INITIALISATION_ERROR;
    return device_count ? CUDA_OK : CUDA_NO_DEVICE;
}

cuda_driver_status cuInit(unsigned flags)
{
    return flags ? CUDA_INVALID_VALUE : initialise();
}

cuda_driver_status cuDeviceGetCount(int *count)
{
    if (initialised_by != getpid() || !device_count)
        return CUDA_INITIALISATION_ERROR;
    *count = device_count;
    return CUDA_OK;
}

cuda_status mistake(cuda_status status, const char *format, ...)
{
    char text[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fprintf(stderr, "CUDA stand-in: %s\n", text);
    mistakes++;
    if (cuda_is_sticky(status))
        stand_in_break(status);
    return status;
}

void stand_in_break(cuda_status sticky)
{
    cuda_status none = CUDA_OK;
    atomic_compare_exchange_strong(&sticky_error, &none, sticky);
}

size_t stand_in_mistakes(void)
{
    return mistakes;
}

size_t stand_in_live_objects(void)
{
    pthread_mutex_lock(&lock);
    size_t count = objects_count_leaks(false);
    pthread_mutex_unlock(&lock);
    return count;
}

__attribute__((destructor)) static void check_at_exit(void)
{
    if (!getenv(STAND_IN_STRICT_VARIABLE) || initialised_by != getpid())
        return;
    pthread_mutex_lock(&lock);
    /* After a sticky error nothing can be freed. */
    if (!sticky_error)
        objects_count_leaks(true);
    pthread_mutex_unlock(&lock);
    if (mistakes) {
        fflush(NULL);
        _exit(STAND_IN_STRICT_STATUS);
    }
}

cuda_status model_cudaRuntimeGetVersion(int *version)
{
    (void)version;
    return CUDA_NOT_SUPPORTED; /* each libcudart answers for itself */
}

cuda_status model_cudaDriverGetVersion(int *version)
{
    *version = DRIVER_VERSION;
    return CUDA_OK;
}

/* Each libcudart keeps its threads' last errors; the model adds those that never clear. */
cuda_status model_cudaGetLastError(void)
{
    return CUDA_OK;
}

cuda_status model_cudaPeekAtLastError(void)
{
    return CUDA_OK;
}

cuda_status model_cudaGetDeviceCount(int *count)
{
    if (!count)
        return CUDA_INVALID_VALUE;
    *count = device_count;
    return CUDA_OK;
}

cuda_status model_cudaGetDevice(int *index)
{
    if (!index)
        return CUDA_INVALID_VALUE;
    *index = current_device;
    return CUDA_OK;
}

cuda_status model_cudaSetDevice(int index)
{
    if (index < 0 || index >= device_count)
        return CUDA_INVALID_DEVICE;
    current_device = index;
    return CUDA_OK;
}

cuda_status model_cudaThreadExchangeStreamCaptureMode(cuda_capture_mode *mode)
{
    cuda_capture_mode previous = capture_mode;
    capture_mode = *mode;
    *mode = previous;
    return CUDA_OK;
}

/* The work that a call waits for may itself break the device, hence the second look. */
#define DEFINE_LOCKED(name, parameters, arguments)                \
    static cuda_status locked_##name parameters                   \
    {                                                             \
        cuda_status status = initialise();                        \
        if (status)                                               \
            return status;                                        \
        pthread_mutex_lock(&lock);                                \
        status = sticky_error ? CUDA_OK : model_##name arguments; \
        pthread_mutex_unlock(&lock);                              \
        return sticky_error ? sticky_error : status;              \
    }
CUDA_FUNCTIONS(DEFINE_LOCKED)
CUDA_DRIVER_FUNCTIONS(DEFINE_LOCKED)

/* Even these two initialise the real driver. */
static const char *error_name(cuda_status status)
{
    initialise();
    return status_name(status);
}

static const char *error_string(cuda_status status)
{
    initialise();
    return status_text(status);
}

const struct cuda_calls *stand_in_calls(void)
{
#define LOCKED_MEMBER(name, parameters, arguments) .name = locked_##name,
    static const struct cuda_calls calls = {.cudaGetErrorName = error_name,
                                            .cudaGetErrorString = error_string,
                                            CUDA_FUNCTIONS(LOCKED_MEMBER)
                                                CUDA_DRIVER_FUNCTIONS(LOCKED_MEMBER)};
    return &calls;
}
