/* Stands before the functions that a program looks up, as the reference loader does: the runtime's
 * with dlsym, and the driver's through the runtime. */
#include "base/cleanup.h"
#include "base/preload.h"
#include "faults/cuda/interposer/wrapper.h"

#include <stdatomic.h>
#include <string.h>

/* A function has a wrapper for each runtime in which it may be found. */
enum {
    SLOTS = 4
};

struct hook {
    const char *name;
    void *_Atomic *originals;
    void *wrappers[SLOTS];
};

#define DEFINE_SLOT(number, name, parameters, arguments, finish)              \
    static DEFINE_WRAPPER(slot##number##_##name, name, parameters, arguments, \
                          originals_##name[number], finish)

#define DEFINE_SLOTS(name, ...)                   \
    static void *_Atomic originals_##name[SLOTS]; \
    DEFINE_SLOT(0, name, __VA_ARGS__)             \
    DEFINE_SLOT(1, name, __VA_ARGS__)             \
    DEFINE_SLOT(2, name, __VA_ARGS__)             \
    DEFINE_SLOT(3, name, __VA_ARGS__)

#define DEFINE_PLAIN(...) DEFINE_SLOTS(__VA_ARGS__, RETURN_STATUS)
#define DEFINE_FINDING(...) DEFINE_SLOTS(__VA_ARGS__, RETURN_FOUND)
RUNTIME_FUNCTIONS(DEFINE_PLAIN)
CUDA_DRIVER_FUNCTIONS(DEFINE_PLAIN)
FINDING_FUNCTIONS(DEFINE_FINDING)

#define HOOK(name, parameters, arguments) \
    {#name, originals_##name, {slot0_##name, slot1_##name, slot2_##name, slot3_##name}},
static const struct hook runtime_hooks[] = {RUNTIME_FUNCTIONS(HOOK) FINDING_FUNCTIONS(HOOK){0}};
static const struct hook driver_hooks[] = {CUDA_DRIVER_FUNCTIONS(HOOK){0}};

static const struct hook *find_hook(const struct hook *hooks, const char *name)
{
    while (hooks->name && strcmp(hooks->name, name) != 0)
        hooks++;
    return hooks->name ? hooks : NULL;
}

static void *wrap(const struct hook *hook, void *original)
{
    for (size_t slot = 0; slot < SLOTS; slot++) {
        void *held = NULL;
        if (atomic_compare_exchange_strong(&hook->originals[slot], &held, original) ||
            held == original)
            return hook->wrappers[slot];
    }
    dprintf(STDERR_FILENO, "loaderlab: faults reach %s in only %d CUDA runtimes of a process\n",
            hook->name, SLOTS);
    return original;
}

void wrap_driver_function(const char *name, void **function)
{
    const struct hook *hook = find_hook(driver_hooks, name);
    if (hook && *function)
        *function = wrap(hook, *function);
}

EXPORTED void *dlsym(void *restrict handle, const char *restrict name)
{
    /* With RTLD_NEXT the caller is another interposer, and its calls have been counted. */
    const struct hook *hook = handle == RTLD_NEXT ? NULL : find_hook(runtime_hooks, name);
    void *original = hook ? next_dlsym()(handle, name) : NULL;
    if (original)
        return wrap(hook, original);
    /* This must be compiled as a jump: dlsym searches from whoever its return address is in. */
    return next_dlsym()(handle, name);
}
