/* Writes down which files the subject asks for (faults/accesses.h). */
#pragma once

#include "faults/accesses.h"
#include "faults/agent/call.h"

#include <stdbool.h>

/* Call it once the subject's calls are trapped: the file's presence says that they were. */
void access_log_open(const char *directory);
void access_log_note(struct call *call, bool opens);
/* For what the subject asked for in some other way, and for marks. */
void access_log_add(enum access_kind kind, const char *path);
void access_log_close(void);
