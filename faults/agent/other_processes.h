/* Processes that are not the subject's. Without a sandbox they share /dev/shm with it. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* False if there is no such process. */
bool is_other_process(pid_t pid);
/* Whether one of them has the file open or mapped, as far as we may look. */
bool other_process_holds(const char *path);
