/* Keeps the subject's output: its start as it comes, and its end when the trial is over. */
#pragma once

#include "base/units.h"

#include <stdbool.h>

enum {
    OUTPUT_HEAD_BYTES = 8 << 20,
    OUTPUT_TAIL_BYTES = 1 << 20,
};

struct output {
    int pipe; /* -1 once nobody can write to it */
    int file;
    int64_t total;
    char tail[OUTPUT_TAIL_BYTES]; /* a ring, of what came after the head */
};

/* Returns the end of the pipe that the subject writes to, or -1. */
int output_open(struct output *output, const char *path, struct error *err);
/* Takes some of what is waiting. False if there was nothing. */
bool output_pump(struct output *output);
/* Takes what is waiting, and writes the end of the file. Later output is for output_drop. */
void output_finish(struct output *output);
void output_drop(struct output *output);
