/* An adapter's own account of its subject. */
#pragma once

#include "lab/subjects/subject.h"

/* Asks for it, and keeps it in the file `description`. */
int subject_describe(struct subject *subject, const char *library, const char *description,
                     const struct strings *variables, struct error *err);
