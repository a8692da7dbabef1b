/* From a reproducer and the user's wishes to a trial. */
#pragma once

#include "lab/reproduce/catalog.h"
#include "lab/trial.h"

struct reproduce_settings {
    /* Applies one trial option, "--name" or "--name=value", which must outlive the trial. */
    int (*apply_option)(struct trial *trial, const char *option, struct error *err);
    struct strings options; /* the user's trial options: they come after the plan's */
    struct strings replay;  /* the user's words that a replay needs, beside the cause and --with */
    const char *python;     /* may be NULL; see python_find */
    const char *out;        /* where records are kept; may be NULL */
    bool echo_output;
};

/* `more` may be NULL. The caller frees the trial, also after a failure. */
int setup_trial(const struct reproduce_settings *settings, const struct strings *plan,
                const struct strings *more, struct trial *trial, struct error *err);
/* Makes the variant's dataset in `directory`, and returns the DATA operand. */
char *setup_dataset(const struct variant *variant, const char *directory, struct error *err);
/* Makes one of the variant's programs the trial's command; `data` may be NULL. A framework that is
 * not installed is ERROR_UNSUPPORTED. */
int setup_command(const struct variant *variant, bool fixed, const char *data,
                  const struct reproduce_settings *settings, struct trial *trial,
                  struct error *err);
