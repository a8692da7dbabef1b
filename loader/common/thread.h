/* The library's own threads. */
#pragma once

#include <pthread.h>

/* Starts one that leaves the host's signals to the host's threads. Returns 0, or -1 with errno. */
int thread_start(pthread_t *thread, void *(*run)(void *), void *argument);
