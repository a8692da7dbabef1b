/* What a Python command does before the place at which it can be forked, as a scout has shown, and
 * which runs can therefore do without it. */
#pragma once

#include "lab/evidence/evidence.h"

/* Starts as {0}. */
struct start_up {
    int64_t point;   /* the number of that place; 0 if there is none */
    char *obstacle;  /* then why not */
    char *directory; /* temporary; it holds the next two */
    char *accesses;  /* as faults/accesses.h has them */
    char *inputs;    /* as lab/run/inputs.h has them */
    struct strings paths;
    bool spawns; /* later on it starts Python anew, for its workers */
};

/* Whether the program is Python, or a script that names Python as its interpreter. If it is a
 * wrapper that may run Python, `obstacle` is set to say so. The caller frees it. */
bool start_up_is_python(const char *name, char **obstacle);
/* False where the run is about start-up, or needs a sandbox that a fork cannot enter. */
bool start_up_may_be_shared(const struct spec *spec, const struct launch *launch);
/* `files` are those of a scout. */
int start_up_read(const struct spec *spec, const char *files, struct start_up *start_up,
                  struct error *err);
/* Whether a fault or damage could have met it. Calls would then be counted differently, too. */
bool start_up_is_affected(const struct start_up *start_up, const struct launch *launch);
/* Whether the run spawns workers, and they too can do without it. */
bool start_up_spares_workers(const struct start_up *start_up, const struct spec *spec,
                             const struct faults *faults);
void start_up_free(struct start_up *start_up);
