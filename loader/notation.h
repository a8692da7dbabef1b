/* The library writes its advice as the command's flags, such as "--on-bad skip". On its way out, a
 * message is put in the words of whoever called. */
#pragma once

#include <loaderlab.h>

/* A message that grows beyond `size` is cut. */
void notation_apply(ll_notation notation, char *message, size_t size);
