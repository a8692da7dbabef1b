/* Holds more descriptors than one process may have open.
 *
 * People choose PyTorch's file_system strategy because descriptors are short, so each name must
 * not cost one of a small allowance. When the keeper's are used up it forks a helper: a process
 * that inherits those it has, hands them back on request, and ends when the last is dropped.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct group;

struct stored {
    struct group *group;
    int fd; /* its number in the process that has it */
};

/* `room` is how many descriptors the store may use in this process. */
void store_start(size_t room);
/* Takes `*fd` if it succeeds. */
bool store_put(int *fd, struct stored *stored);
/* A descriptor for the caller to close, or -1. */
int store_get(struct stored stored);
void store_drop(struct stored stored);
