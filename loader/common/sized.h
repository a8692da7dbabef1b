/* Options whose struct begins with its size, so that callers and the library can differ in age. */
#pragma once

#include <loaderlab/types.h>
#include <stddef.h>

struct sized_form {
    size_t first_bytes, bytes; /* in the first release, and in this one */
    const char *remedy;        /* for a struct_size that no release has */
};

/* Copies `given` over the defaults in `options`. An older caller's struct leaves the later ones
 * standing; a newer caller's must ask for nothing new. */
int sized_adopt(void *options, const void *given, const struct sized_form *form, ll_error *err);
