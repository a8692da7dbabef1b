/* Controls: the trial's command on sound data, with ample limits and no fault. */
#pragma once

#include "lab/run/execution.h"

/* Starts as {.lock = PTHREAD_MUTEX_INITIALIZER}. */
struct controls {
    char *directory;   /* where they are kept for the other trials; may be NULL */
    char *inputs_file; /* gets the inputs (inputs.h) of all that are run; may be NULL */
    pthread_mutex_t lock;
    struct strings inputs; /* those in that file, sorted */
};

/* Runs a control of that kind, or takes one that was kept and whose
 * inputs are unchanged. One that fails is given too, but is not kept. */
int control_get(struct controls *controls, const struct spec *spec, enum control_kind kind,
                struct place *place, struct execution *control, struct error *err);
/* Adds to the inputs file those that it lacks. */
int controls_note_inputs(struct controls *controls, const struct strings *inputs,
                         struct error *err);
void controls_free(struct controls *controls);
