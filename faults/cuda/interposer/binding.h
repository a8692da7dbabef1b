/* Finds the function that a linked call would have reached without the interposer. A process may
 * hold several runtimes, and each knows only the kernels that were registered with it. */
#pragma once

struct call_site;

/* One versioned symbol, and where its calls have gone so far. */
struct binding {
    const char *name, *version;
    void *_Atomic global;
    struct call_site *_Atomic sites[64];
};

/* NULL if no runtime has it. Only the first call from each place takes the linker's lock. */
void *binding_find(struct binding *binding, const void *return_address);
