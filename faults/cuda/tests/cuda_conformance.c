/* Usage: cuda_conformance LIBCUDART [TOPIC]
 *
 * Prints what a runtime does, one observation a line, so that the stand-in's lines can be compared
 * with NVIDIA's. It stays clear of the places where the stand-in is stricter on purpose. Each topic
 * has a process of its own. The topic `device` alone gives status 77 if no device works. The
 * topic `injected` runs only by name: it is the end of `sticky`, less the kernel that goes wrong.
 */
#include "base/cleanup.h"
#include "base/cuda_api.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

enum {
    BYTES = 1 << 20,
    NO_DEVICE_STATUS = 77,
};

static const char *topic;
static void *library;
static struct cuda_calls cuda;

static void observe(const char *what, long long value)
{
    printf("%s: %s: %lld\n", topic, what, value);
}

static int in_child(void (*body)(void))
{
    pid_t child = fork();
    if (child == 0) {
        body();
        _exit(0);
    }
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) < 0)
        return 1;
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static cuda_status count_devices(void)
{
    int count;
    return cuda.cudaGetDeviceCount(&count);
}

static bool driver_is_initialised(void)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    cuDeviceGetCount_fn *get_count = driver ? dlsym(driver, "cuDeviceGetCount") : NULL;
    int count;
    return get_count && get_count(&count) == CUDA_OK;
}

static void device(void)
{
    cuda_status status = count_devices();
    observe(cuda.cudaGetErrorString(status), status);
    _exit(status ? NO_DEVICE_STATUS : 0);
}

static void texts(void)
{
    static const cuda_status statuses[] = {0,   1,   2,   3,   34,  35,  100, 101, 200, 400,
                                           500, 600, 700, 702, 710, 712, 713, 719, 801, 999};
    for (size_t i = 0; i < ARRAY_LENGTH(statuses); i++)
        printf("%s: %u: %s: %s\n", topic, statuses[i], cuda.cudaGetErrorName(statuses[i]),
               cuda.cudaGetErrorString(statuses[i]));
}

static void initialisation(void)
{
    int version = 0, count = 0;
    observe("initialised by loading", driver_is_initialised());
    observe("cudaRuntimeGetVersion", cuda.cudaRuntimeGetVersion(&version));
    observe("initialised by cudaRuntimeGetVersion", driver_is_initialised());
    observe("cudaGetDeviceCount", cuda.cudaGetDeviceCount(&count));
    observe("initialised by cudaGetDeviceCount", driver_is_initialised());
    observe("cudaSetDevice", cuda.cudaSetDevice(0));
    observe("cudaSetDevice past the last", cuda.cudaSetDevice(count));
    observe("cudaPeekAtLastError", cuda.cudaPeekAtLastError());
    observe("cudaGetLastError", cuda.cudaGetLastError());
    observe("cudaGetLastError again", cuda.cudaGetLastError());
}

static void error_text(void)
{
    cuda.cudaGetErrorString(CUDA_OK);
    observe("initialised by cudaGetErrorString", driver_is_initialised());
}

static void hidden_devices(void)
{
    setenv("CUDA_VISIBLE_DEVICES", "", 1);
    observe("cudaGetDeviceCount", count_devices());
}

static void allocate_in_child(void)
{
    void *memory;
    observe("cudaMalloc in the child", cuda.cudaMalloc(&memory, BYTES));
    observe("the child's probe", driver_is_initialised());
}

static void fork_first(void)
{
    observe("the child's exit", in_child(allocate_in_child));
}

static void fork_after(void)
{
    observe("cudaGetDeviceCount", count_devices());
    observe("the child's exit", in_child(allocate_in_child));
    observe("cudaSetDevice in the parent", cuda.cudaSetDevice(0));
}

static char *map_memfd(void)
{
    AUTO_CLOSE int fd = memfd_create("conformance", 0);
    char *memory = ftruncate(fd, BYTES) < 0
                       ? MAP_FAILED
                       : mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (memory == MAP_FAILED)
        abort();
    return memset(memory, 7, BYTES);
}

static void registration(void)
{
    char *ring = map_memfd();
    observe("a memfd", cuda.cudaHostRegister(ring, BYTES, 0));
    observe("the same again", cuda.cudaHostRegister(ring, BYTES, 0));
    observe("cudaHostUnregister", cuda.cudaHostUnregister(ring));
    observe("cudaHostUnregister again", cuda.cudaHostUnregister(ring));
}

static void allocation(void)
{
    void *memory = NULL;
    observe("cudaMalloc of a pebibyte", cuda.cudaMalloc(&memory, (size_t)1 << 50));
    observe("cudaMalloc after that", cuda.cudaMalloc(&memory, BYTES));
    observe("aligned to 256", (size_t)memory % 256 == 0);
    observe("cudaFree", cuda.cudaFree(memory));
    observe("cudaFree again", cuda.cudaFree(memory));
    observe("cudaFree of NULL", cuda.cudaFree(NULL));
}

static void ordering(void)
{
    char *ring = map_memfd();
    void *memory = NULL, *back = NULL;
    cuda_stream up = NULL, down = NULL;
    cuda_event event = NULL;
    if (cuda.cudaHostRegister(ring, BYTES, 0) || cuda.cudaMalloc(&memory, BYTES) ||
        cuda.cudaHostAlloc(&back, BYTES, 0) ||
        cuda.cudaStreamCreateWithFlags(&up, CUDA_STREAM_NON_BLOCKING) ||
        cuda.cudaStreamCreateWithFlags(&down, CUDA_STREAM_NON_BLOCKING) ||
        cuda.cudaEventCreateWithFlags(&event, CUDA_EVENT_BLOCKING_SYNC | CUDA_EVENT_NO_TIMING)) {
        observe("setting up", cuda.cudaGetLastError());
        return;
    }
    observe("querying an unrecorded event", cuda.cudaEventQuery(event));
    observe("waiting for an unrecorded event", cuda.cudaEventSynchronize(event));
    observe("copy up", cuda.cudaMemcpyAsync(memory, ring, BYTES, CUDA_HOST_TO_DEVICE, up));
    observe("cudaEventRecord", cuda.cudaEventRecord(event, up));
    observe("cudaStreamWaitEvent", cuda.cudaStreamWaitEvent(down, event, 0));
    observe("copy down", cuda.cudaMemcpyAsync(back, memory, BYTES, CUDA_DEVICE_TO_HOST, down));
    observe("cudaStreamSynchronize", cuda.cudaStreamSynchronize(down));
    observe("the bytes came back", memcmp(back, ring, BYTES) == 0);
    observe("cudaEventQuery", cuda.cudaEventQuery(event));
    observe("a copy past the end",
            cuda.cudaMemcpyAsync((char *)memory + 1, ring, BYTES, CUDA_HOST_TO_DEVICE, up));
    observe("that error is not sticky", cuda.cudaDeviceSynchronize());
}

static void *driver_call(const char *name)
{
    void *function = NULL;
    cudaGetDriverEntryPointByVersion_fn *by_version =
        dlsym(library, "cudaGetDriverEntryPointByVersion");
    cudaGetDriverEntryPoint_fn *newest = dlsym(library, "cudaGetDriverEntryPoint");
    if (by_version ? by_version(name, &function, 12000, 0, NULL) : newest(name, &function, 0, NULL))
        abort();
    return function;
}

/* Stores to address 0. It has the name of the loader's kernel, for which the stand-in has a
 * plug-in; given these parameters, that reaches for address 0 too. */
static const char faulting_ptx[] = ".version 8.0\n.target sm_52\n.address_size 64\n"
                                   ".visible .entry loaderlab_normalise(.param .u64 address)\n"
                                   "{\n.reg .u64 %rd<1>;\nld.param.u64 %rd0, [address];\n"
                                   "st.global.u64 [%rd0], %rd0;\nret;\n}\n";

/* Calls every function once cudaDeviceSynchronize has failed, for real or by injection. */
static void break_device(cuda_kernel kernel)
{
    static char registered[BYTES], plain[BYTES];
    size_t zeroes[32] = {0};
    void *parameters[] = {zeroes}, *memory = NULL, *pinned = NULL, *more;
    cuda_stream stream = NULL, other_stream;
    cuda_event event = NULL, other_event;
    cuda_capture_mode mode = CUDA_CAPTURE_RELAXED;
    int number;
    if (cuda.cudaMalloc(&memory, BYTES) || cuda.cudaHostAlloc(&pinned, BYTES, 0) ||
        cuda.cudaHostRegister(registered, BYTES, 0) ||
        cuda.cudaStreamCreateWithFlags(&stream, CUDA_STREAM_NON_BLOCKING) ||
        cuda.cudaEventCreateWithFlags(&event, CUDA_EVENT_NO_TIMING))
        abort();
    if (kernel)
        observe("the launch",
                cuda.cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, NULL, parameters, NULL));
    observe("cudaDeviceSynchronize", cuda.cudaDeviceSynchronize());
#define THEN(name, ...) observe("then " #name, cuda.name(__VA_ARGS__))
    THEN(cudaPeekAtLastError, );
    THEN(cudaGetLastError, );
    THEN(cudaGetLastError, );
    THEN(cudaPeekAtLastError, );
    THEN(cudaRuntimeGetVersion, &number);
    THEN(cudaDriverGetVersion, &number);
    THEN(cudaGetDeviceCount, &number);
    THEN(cudaGetDevice, &number);
    THEN(cudaSetDevice, 0);
    THEN(cudaThreadExchangeStreamCaptureMode, &mode);
    THEN(cudaMalloc, &more, BYTES);
    THEN(cudaGetLastError, );
    THEN(cudaHostAlloc, &more, BYTES, 0);
    THEN(cudaHostRegister, plain, BYTES, 0);
    THEN(cudaMemcpy, memory, pinned, BYTES, CUDA_HOST_TO_DEVICE);
    THEN(cudaMemcpyAsync, memory, pinned, BYTES, CUDA_HOST_TO_DEVICE, stream);
    THEN(cudaStreamCreateWithFlags, &other_stream, 0);
    THEN(cudaEventCreateWithFlags, &other_event, 0);
    THEN(cudaEventRecord, event, stream);
    THEN(cudaEventQuery, event);
    THEN(cudaEventSynchronize, event);
    THEN(cudaStreamWaitEvent, stream, event, 0);
    THEN(cudaStreamSynchronize, stream);
    THEN(cudaDeviceSynchronize, );
    THEN(cudaEventDestroy, event);
    THEN(cudaStreamDestroy, stream);
    THEN(cudaHostUnregister, registered);
    THEN(cudaFreeHost, pinned);
    THEN(cudaFree, memory);
}

static void sticky(void)
{
    cuda_module module = NULL;
    cuda_kernel kernel = NULL;
    observe("cudaSetDevice", cuda.cudaSetDevice(0));
#define FIND_IN_DRIVER(name, parameters, arguments) cuda.name = driver_call(#name);
    CUDA_DRIVER_FUNCTIONS(FIND_IN_DRIVER)
    observe("cuModuleLoadData", cuda.cuModuleLoadData(&module, faulting_ptx));
    observe("a kernel that is not there", cuda.cuModuleGetFunction(&kernel, module, "absent"));
    observe("cuModuleGetFunction",
            cuda.cuModuleGetFunction(&kernel, module, "loaderlab_normalise"));
    break_device(kernel);
}

static void injected(void)
{
    topic = "sticky";
    break_device(NULL);
}

static bool load_runtime(const char *path)
{
    if (!(library = dlopen(path, RTLD_NOW)))
        return false;
    int missing = 0;
#define FIND(name, parameters, arguments) missing += !(cuda.name = dlsym(library, #name));
    CUDA_FUNCTIONS(FIND)
    FIND(cudaGetErrorName, , )
    FIND(cudaGetErrorString, , )
    return !missing;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } topics[] = {{"device", device},
                  {"texts", texts},
                  {"initialisation", initialisation},
                  {"error-text", error_text},
                  {"hidden-devices", hidden_devices},
                  {"fork-first", fork_first},
                  {"fork-after", fork_after},
                  {"registration", registration},
                  {"allocation", allocation},
                  {"ordering", ordering},
                  {"sticky", sticky}};
    if (argc < 2 || argc > 3 || !load_runtime(argv[1])) {
        fprintf(stderr, "%s\n",
                argc == 2 || argc == 3 ? "cannot load that CUDA runtime"
                                       : "usage: cuda_conformance LIBCUDART [TOPIC]");
        return 2;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (argc == 3 && strcmp(argv[2], "injected") == 0)
        return in_child(injected);
    for (size_t i = 0; i < ARRAY_LENGTH(topics); i++) {
        topic = topics[i].name;
        if (argc == 3 && strcmp(argv[2], topic) == 0)
            return in_child(topics[i].run);
        if (argc == 2)
            observe("exit", in_child(topics[i].run));
    }
    if (argc == 3)
        fprintf(stderr, "there is no topic '%s'\n", argv[2]);
    return argc == 3 ? 2 : 0;
}
