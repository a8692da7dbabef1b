#include "faults/cuda/interposer/binding.h"

#include "base/cleanup.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdatomic.h>
#include <stdint.h>
#include <string.h>

struct call_site {
    struct call_site *next;
    const void *return_address;
    void *function;
};

struct search {
    size_t to_skip;
    char path[PATH_MAX];
};

/* In that library or those that it needs. It is never closed, so what we remember stays true. */
static void *find_from(const char *path, const struct binding *binding)
{
    void *library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    return library ? dlvsym(library, binding->name, binding->version) : NULL;
}

/* By prefix, since wheels add a hash to a library's name. */
static int match_runtime(struct dl_phdr_info *library, size_t size, void *argument)
{
    (void)size;
    struct search *search = argument;
    const char *name = basename(library->dlpi_name);
    if (strncmp(name, "libcudart", strlen("libcudart")) != 0 || search->to_skip-- > 0)
        return 0;
    snprintf(search->path, sizeof search->path, "%s", library->dlpi_name);
    return 1;
}

/* One at a time, since dlopen within dl_iterate_phdr can deadlock. */
static void *find_in_any_runtime(const struct binding *binding)
{
    void *function = NULL;
    for (size_t number = 0; !function; number++) {
        struct search search = {.to_skip = number};
        if (!dl_iterate_phdr(match_runtime, &search))
            break;
        function = find_from(search.path, binding);
    }
    return function;
}

/* For a runtime that was loaded with RTLD_LOCAL. After a tail call, or one through a pointer, the
 * return address may be in a library that needs none. */
static void *find_local(const struct binding *binding, const void *return_address)
{
    Dl_info caller;
    void *function = dladdr(return_address, &caller) ? find_from(caller.dli_fname, binding) : NULL;
    return function ? function : find_in_any_runtime(binding);
}

static void remember(struct call_site *_Atomic *sites, const void *return_address, void *function)
{
    struct call_site *site = malloc(sizeof *site);
    if (!site)
        return;
    *site = (struct call_site){*sites, return_address, function};
    while (!atomic_compare_exchange_weak(sites, &site->next, site))
        continue;
}

void *binding_find(struct binding *binding, const void *return_address)
{
    struct call_site *_Atomic *sites =
        &binding->sites[(uintptr_t)return_address % ARRAY_LENGTH(binding->sites)];
    for (const struct call_site *site = *sites; site; site = site->next) {
        if (site->return_address == return_address)
            return site->function;
    }
    /* As for the dynamic linker, the global scope comes first. */
    if (!binding->global)
        binding->global = dlvsym(RTLD_NEXT, binding->name, binding->version);
    if (binding->global)
        return binding->global;
    void *function = find_local(binding, return_address);
    dlerror(); /* what is missing is no error of the program's */
    if (function)
        remember(sites, return_address, function);
    return function;
}
