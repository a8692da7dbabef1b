/* Stands before cuInit, by whichever way it is reached: by linking, by dlsym, or by the driver's
 * own cuGetProcAddress, as the runtime does, even where it is linked statically. */
#include "lab/trace/driver/driver_api.h"
#include "lab/trace/preload/tracer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum hook {
    HOOK_INIT,
    HOOK_PROC_ADDRESS,
    HOOK_PROC_ADDRESS_V2,
    HOOK_COUNT,
};

static const struct {
    const char *name;
    void *ours;
} hooks[HOOK_COUNT] = {
    {"cuInit", (void *)cuInit},
    {"cuGetProcAddress", (void *)cuGetProcAddress},
    {"cuGetProcAddress_v2", (void *)cuGetProcAddress_v2},
};

static void *_Atomic originals[HOOK_COUNT];
static cuDeviceGetCount_fn *_Atomic count_devices;

/* This takes the linker's lock, unless the driver has been found already. */
static void driver_look_up(void)
{
    void *driver = count_devices ? NULL : dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    if (!driver)
        return;
    for (enum hook hook = 0; hook < HOOK_COUNT; hook++)
        atomic_compare_exchange_strong(&originals[hook], &(void *){NULL},
                                       real_dlsym()(driver, hooks[hook].name));
    count_devices = real_dlsym()(driver, "cuDeviceGetCount");
}

/* At the start, and whenever the program asks a library that it has opened for a function. */
__attribute__((constructor, noinline)) static void look_up_early(void)
{
    int saved = errno;
    driver_look_up();
    python_look_up();
    dlerror(); /* what is missing is no error of the program's */
    errno = saved;
}

/* The call cannot go on without it. It is unknown only if a library that is linked to the driver
 * was opened, and is called with no dlsym since. */
static void *original(enum hook hook)
{
    if (!originals[hook])
        driver_look_up();
    return originals[hook];
}

static void *wrap(enum hook hook, void *found)
{
    /* A search of all libraries finds ours, but must not if there is no driver. */
    if (!found || (found == hooks[hook].ours && !original(hook)))
        return NULL;
    if (found != hooks[hook].ours)
        originals[hook] = found;
    return hooks[hook].ours;
}

EXPORTED void *dlsym(void *restrict handle, const char *restrict name)
{
    /* Allocators ask with these two while they start, and cannot yet serve a dlopen. */
    if (handle != RTLD_NEXT && handle != RTLD_DEFAULT)
        look_up_early();
    for (enum hook hook = 0; handle != RTLD_NEXT && hook < HOOK_COUNT; hook++) {
        if (strcmp(name, hooks[hook].name) == 0)
            return wrap(hook, real_dlsym()(handle, name));
    }
    /* This must be compiled as a jump: dlsym searches from whoever its return address is in. */
    return next_dlsym()(handle, name);
}

static bool is_only_thread(void)
{
    /* It has two links, and one for each thread. stat has been a symbol only since glibc 2.33. */
    struct stat threads;
    return syscall(SYS_newfstatat, AT_FDCWD, "/proc/self/task", &threads, 0) == 0 &&
           threads.st_nlink == 3;
}

bool driver_is_initialised(void)
{
    if (!count_devices && is_only_thread())
        driver_look_up();
    return count_devices && count_devices(&(int){0}) == CUDA_OK;
}

EXPORTED cuda_driver_status cuInit(unsigned flags)
{
    cuInit_fn *call = original(HOOK_INIT);
    if (!call)
        return CUDA_NO_DEVICE;
    loaderlab_trace_cuda_init();
    return call(flags);
}

static cuda_driver_status wrap_answer(cuda_driver_status status, const char *name, int version,
                                      void **function)
{
    if (status == CUDA_OK && strcmp(name, "cuInit") == 0)
        *function = wrap(HOOK_INIT, *function);
    if (status == CUDA_OK && strcmp(name, "cuGetProcAddress") == 0)
        *function = wrap(version < PROC_ADDRESS_V2_FROM ? HOOK_PROC_ADDRESS : HOOK_PROC_ADDRESS_V2,
                         *function);
    return status;
}

EXPORTED cuda_driver_status cuGetProcAddress(const char *name, void **function, int version,
                                             uint64_t flags)
{
    __typeof__(cuGetProcAddress) *call = original(HOOK_PROC_ADDRESS);
    return call ? wrap_answer(call(name, function, version, flags), name, version, function)
                : CUDA_SYMBOL_NOT_FOUND;
}

EXPORTED cuda_driver_status cuGetProcAddress_v2(const char *name, void **function, int version,
                                                uint64_t flags, cuda_lookup *result)
{
    __typeof__(cuGetProcAddress_v2) *call = original(HOOK_PROC_ADDRESS_V2);
    return call ? wrap_answer(call(name, function, version, flags, result), name, version, function)
                : CUDA_SYMBOL_NOT_FOUND;
}
