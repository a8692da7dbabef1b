/* The keeper's name space: what /dev/shm would list. */
#pragma once

#include "aid/rescue/protocol.h"

/* LLVM's OpenMP runtime makes one such object in each process, for that process alone. */
#define OPENMP_PREFIX "__KMP_REGISTERED_LIB_"

/* Carries out a request, and returns an errno or 0. It may take `*offered`, and may set `*found` to
 * a descriptor for the caller to close. Only its creator, and root, can reach an object. */
int names_serve(const struct request *request, const struct ucred *caller, int *offered,
                int *found);
