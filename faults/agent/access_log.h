/* Writes down which files the subject asks for (faults/accesses.h). */
#pragma once

#include "faults/agent/call.h"

#include <stdbool.h>

/* Call it once the subject's calls are trapped: the file's presence says that they were. */
void access_log_open(const char *directory);
void access_log_note(struct call *call, bool opens);
/* As if the subject had asked for that path. */
void access_log_mark(const char *mark);
void access_log_close(void);
