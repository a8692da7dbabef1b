/* A process's side of the table (aid/rescue/table.h). Where one of these fails it has changed nothing,
 * and the caller asks the keeper. Async-signal-safe. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Counts a call to the keeper. True once, when the process has made enough to want the table. */
bool shortcut_is_due(void);
/* Maps the table, if the keeper's descriptors can be reached from here. */
void shortcut_attach(int table_fd);

/* As shm_open: a descriptor, or -1. */
int shortcut_open(const char *name, int flags, mode_t mode);
bool shortcut_unlink(const char *name);
/* Whether an object has been spent that the keeper will not let go unless it is told. */
bool shortcut_needs_sweep(void);
