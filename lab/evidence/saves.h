/* Which of the files that a job saved are its checkpoints. It may well read its logs again too. */
#pragma once

#include "faults/history.h"

/* What a file's name says of it. Of several files, only those of the highest kind count. */
enum save_kind {
    SAVE_LOG,
    SAVE_UNKNOWN,
    SAVE_CHECKPOINT,
};

enum save_kind save_kind_of(const char *path);
/* The first that came after more than so many batches, and before a later batch; or NULL. */
const struct save *saves_find_checkpoint(const struct history *history, int64_t after);
/* As step-100/model.pt and step-200/model.pt are. */
bool saves_are_namesakes(const char *first, const char *second);
