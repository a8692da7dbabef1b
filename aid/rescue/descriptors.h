/* This process's descriptors: how many it may have, and closing them. */
#pragma once

#include <stdbool.h>
#include <sys/resource.h>

/* Raises the soft limit towards `wanted`, as far as the hard one allows. Returns the new limit. */
rlim_t descriptors_raise_limit(rlim_t wanted);
void descriptors_close_others(bool (*keep)(int fd, const void *context), const void *context);
