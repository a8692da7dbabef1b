/* Runs reproducers (docs/reproducers.md). */
#pragma once

#include "lab/reproduce/setup.h"
#include "lab/run/runner.h"

/* Starts as {.cause, .variant}. */
struct reproduction {
    const struct cause *cause;
    const struct variant *variant; /* NULL for the cause's plan on the user's command */
    /* The broken program's record and the fixed one's, or the command's and NULL. */
    struct record *first, *second;
};

/* The broken program and the fixed one under the same plan, or that plan on `command`. Fails for
 * bad input, an interrupt or a failed harness. */
int reproduce(struct reproduction *reproduction, const struct strings *command,
              const struct reproduce_settings *settings, struct runner *runner, struct error *err);
void reproduction_free(struct reproduction *reproduction);

/* Sums up its records' verdicts as pass, fail, inconclusive or skip, and gives the reason. */
enum verdict reproduction_sum_up(const struct reproduction *reproduction, const char **summary);
json_t *reproduction_to_json(const struct reproduction *reproduction);
