/* What a subject is made to load: the CUDA stand-in, our Python hooks, and the CUDA tracer. */
#pragma once

#include "faults/sandbox/sandbox.h"
#include "lab/spec/spec.h"

int hooks_add(const struct spec *spec, struct launch *launch, struct error *err);
/* Whether the Python hooks obey this K=V even if they get it only after the imports. */
bool hooks_read_late(const char *setting);
