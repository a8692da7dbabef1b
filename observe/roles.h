/* What a process says of its part in a training job. */
#pragma once

#include "observe/proc.h"

/* Whether it serves the others and loads nothing, as Python's resource tracker does. */
bool process_is_service(pid_t pid);
bool process_is_shell(const struct process *process);
/* The rank that a launcher put in its environment, or -1. */
int64_t process_declared_rank(pid_t pid);
