/* What --trace-cuda saw: where CUDA was first initialised, and each later fork without an exec. */
#pragma once

#include "base/json.h"

/* Events at one place are counted together, since every epoch forks its workers anew. */
struct cuda_place {
    char *key;         /* the frames as the tracer wrote them */
    char *where;       /* the innermost frame in the user's own code */
    const char *after; /* for a fork, `where` of the initialisation; else NULL */
    struct strings stack;
    int64_t count;
};

struct cuda_places {
    struct cuda_place *items;
    size_t count;
};

struct cuda_trace {
    bool loaded;       /* the tracer ran at all */
    bool forked_early; /* some process was forked, for good, before any initialisation */
    struct cuda_places initialisations, forks;
};

/* Reads the events in a trial's directory. Native frames get their file and line only if
 * `files_are_ours`, and not an image's. */
struct cuda_trace cuda_trace_read(const char *directory, bool files_are_ours);
void cuda_trace_free(struct cuda_trace *trace);
/* The record's `cuda_trace`. */
json_t *cuda_trace_to_json(const struct cuda_trace *trace, const char *driver);
