/* Stands before the calls of a program that is linked to the runtime, as PyTorch is.
 *
 * NVIDIA's symbols have versions, and ours have the same (versions.map), so each call says which
 * runtime it means. None is a default version: a program that only asks whether there is a runtime
 * does not find us. */
#include "base/preload.h"
#include "faults/cuda/interposer/binding.h"
#include "faults/cuda/interposer/wrapper.h"

#define DEFINE_VERSION(id, symbol_version, function, parameters, arguments, finish)        \
    static struct binding binding_##id = {.name = #function, .version = (symbol_version)}; \
    EXPORTED cuda_status linked_##id parameters;                                           \
    DEFINE_WRAPPER(linked_##id, function, parameters, arguments,                           \
                   binding_find(&binding_##id, __builtin_return_address(0)), finish)       \
    __asm__(".symver linked_" #id "," #function "@" symbol_version);

#define DEFINE_VERSIONS(name, ...)                                    \
    DEFINE_VERSION(11_##name, "libcudart.so.11.0", name, __VA_ARGS__) \
    DEFINE_VERSION(12_##name, "libcudart.so.12", name, __VA_ARGS__)   \
    DEFINE_VERSION(13_##name, "libcudart.so.13", name, __VA_ARGS__)

#define DEFINE_PLAIN(...) DEFINE_VERSIONS(__VA_ARGS__, RETURN_STATUS)
#define DEFINE_FINDING(...) DEFINE_VERSIONS(__VA_ARGS__, RETURN_FOUND)
RUNTIME_FUNCTIONS(DEFINE_PLAIN)
FINDING_FUNCTIONS(DEFINE_FINDING)
