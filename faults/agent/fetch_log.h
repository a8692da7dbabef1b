/* Writes FETCH_FILE (faults/fetches.h). */
#pragma once

#include "faults/fetches.h"

void fetch_log_open(const char *directory);
/* Fills in its hashes and its time. */
void fetch_log_add(const char *path, struct fetch fetch);
void fetch_log_close(void);
