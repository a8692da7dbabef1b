/* What a trial does to its data: damage before the start, and faults that delete or truncate. Each
 * file is changed at its real path and in its place in its directory. So no link leads around the
 * damage, and names, resolved paths and the order of listings are those of the control. */
#pragma once

#include "faults/sandbox/view.h"

/* Starts as {0}, which changes nothing. */
struct harm {
    struct damage_choice damage;
    unsigned char *exposures; /* for each node, what faults may do to it */
};

#define AUTO_HARM CLEANUP(harm_free)

int harm_plan(const struct launch *launch, struct harm *harm, struct error *err);
/* Adds to `own_data` the places in which the agent may then destroy files. */
int harm_apply(const struct harm *harm, struct view *view, struct strings *own_data,
               struct error *err);
void harm_free(struct harm *harm);
