/* An overlay that an ordinary user has mounted cannot rename a directory of its source, and answers
 * EXDEV. So before the subject renames one, the agent makes it anew in the overlay. */
#pragma once

/* Leaves all else as it is, and the directory too if it cannot be done. */
void renames_prepare(const char *path);
