/* Which of the files that a command has read are its data. */
#pragma once

#include "lab/evidence/evidence.h"

/* Starts as {0}. */
struct data_files {
    char *place;    /* a directory, or one file; NULL if none was found */
    char *suffix;   /* without the dot; may be "" */
    char *example;  /* the path of one of them */
    char *glob;     /* for faults and damage */
    size_t count;   /* of those that it read */
    int64_t weight; /* how likely they are to be the data, beside others */
    bool is_listed; /* it opened their folder */
    bool is_nested; /* they lie in folders below the place */
};

#define AUTO_DATA_FILES CLEANUP(data_files_free)

/* The spec's --data is the place, if it has one. Else the place never holds `out`. */
struct data_files data_files_find(const struct spec *spec, const struct execution *run,
                                  const char *out);
/* The same of what it fetched from the data server. The place is the spec's --serve, and the
 * example a URL's path. */
struct data_files data_files_find_fetched(const struct spec *spec, const struct execution *run);
void data_files_free(struct data_files *files);
