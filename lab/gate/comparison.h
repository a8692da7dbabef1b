/* The gate on costs: runs an old and a new command in pairs until it can tell, or time is up. */
#pragma once

#include "lab/gate/clones.h"
#include "lab/gate/result.h"
#include "lab/spec/spec.h"

struct comparison {
    const struct spec *spec; /* what both run under; its command is not used */
    struct strings commands[SIDES];
    struct strings labels;                /* what to call each side, in their order */
    double min_effect, min_memory_effect; /* these three: reports/costs.h */
    struct clones clones;
    unsigned ignored;
    int64_t max_rounds, max_time;
};

extern const char *const side_names[SIDES];

/* Compares two command lines of the shell. */
void comparison_use_commands(struct comparison *comparison, const char *const lines[SIDES]);
int comparison_run(const struct comparison *comparison, struct gate_result *result,
                   struct error *err);
void comparison_free(struct comparison *comparison);
