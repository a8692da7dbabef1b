#include "loader/common/sized.h"

#include "loader/common/fail.h"

#include <string.h>

enum {
    MAX_STRUCT_BYTES = 4096
};

int sized_adopt(void *options, const void *given, const struct sized_form *form, ll_error *err)
{
    size_t size = *(const size_t *)given;
    if (size < form->first_bytes || size > MAX_STRUCT_BYTES)
        return loader_fail(err, LL_E_ARGUMENT, NULL, "the options' struct_size is %zu: %s", size,
                           form->remedy);
    for (size_t i = form->bytes; i < size; i++)
        if (((const char *)given)[i])
            return loader_fail(err, LL_E_ARGUMENT, NULL,
                               "an option is set that libloaderlab %s lacks: upgrade the library",
                               LOADERLAB_VERSION);
    memcpy(options, given, size < form->bytes ? size : form->bytes);
    return 0;
}
