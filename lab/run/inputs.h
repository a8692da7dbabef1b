/* The files on which a result depends, as make would know them: the program, its modules and its
 * data. A kept control, or a suite that is resumed, holds only while none of them has changed.
 *
 * An input is "STAMP KIND PATH". A stamp comes from the file's size, times and inode, never from
 * its contents, which may be secret; a directory's comes from its names. */
#pragma once

#include "lab/evidence/evidence.h"

enum input_scope {
    /* Without what changes beside any running job: the names in the working directory and in /tmp,
     * and files that were not there. */
    INPUTS_MAIN,
    INPUTS_ALL, /* with those, and the environment */
};

void inputs_add_file(struct strings *inputs, const char *path);
/* Of a run whose opens were noted, and that began at `began` (CLOCK_REALTIME). Sorted. */
struct strings inputs_of_run(const struct spec *spec, const struct execution *run,
                             struct timespec began, enum input_scope scope);
int inputs_append(const char *file, const struct strings *inputs, struct error *err);
/* What has changed since they were written to the file, or NULL. The caller frees it. */
char *inputs_find_change(const char *file);
