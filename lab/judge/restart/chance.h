/* What in a job's samples is left to chance, as a control with other seeds shows. A job that is
 * started again need not draw what it would have drawn. */
#pragma once

#include "lab/judge/restart/legs.h"

/* A bit for each such field. Any bit stands for the whole of a digest that has no fields. */
unsigned chance_find_fields(const struct job *control, const struct execution *reseeded);
/* Whether each sample of an epoch can be told from the others, by an ID or by its digest. */
bool chance_leaves_names(const struct job *control);
