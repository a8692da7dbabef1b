/* Which of the files that a command has read are its data. */
#pragma once

#include "lab/evidence/evidence.h"

/* Starts as {0}. */
struct data_files {
    char *place;    /* a directory, or one file; NULL if none was found */
    char *suffix;   /* without the dot; may be "" */
    char *glob;     /* for faults and damage */
    size_t count;   /* of those that it read */
    bool is_nested; /* they lie in folders below the place */
};

#define AUTO_DATA_FILES CLEANUP(data_files_free)

/* The spec's --data is the place, if it has one. Else the place never holds `out`. */
struct data_files data_files_find(const struct spec *spec, const struct execution *run,
                                  const char *out);
void data_files_free(struct data_files *files);
