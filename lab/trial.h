/* One trial: a command under limits and faults, its control, and the record of what happened. */
#pragma once

#include "base/json.h"
#include "faults/sandbox/settings.h"
#include "reports/outcome.h"

struct trial {
    struct strings command;
    struct strings control_command; /* empty: the control runs `command` too */
    struct sandbox_settings sandbox;

    struct strings faults, damage; /* specs */
    const char *data;
    int64_t seed;

    bool check, unique, trace_cuda;
    bool watch_torch, simulate_pin; /* these reach into the subject's Python: python/inject */
    const char *controls; /* a directory in which controls are kept for reuse; may be NULL */

    int64_t stop_after_batches, stop_after_time; /* 0: never */
    int64_t stall, grace, timeout;

    bool measures_usage; /* gives the record `usage`: `cpu_s` and `memory_peak_bytes` */
    bool echo_output;    /* pass the subject's output on to stderr */
};

/* What a trial is held to. */
struct expectation {
    unsigned outcomes;      /* OUTCOME_BIT of each; 0 means ok */
    struct strings outputs; /* PCRE2 patterns that the output must all match */
    const char *cause;      /* what triage must find in the output; may be NULL */
    /* A command in which the faults must fire for `not-fired` to pass as avoided; may be empty. */
    struct strings twin;
};

#define AUTO_TRIAL CLEANUP(trial_free)
#define AUTO_EXPECTATION CLEANUP(expectation_free)

struct trial trial_defaults(void);
void trial_free(struct trial *trial);
void expectation_free(struct expectation *expectation);

/* ERROR_INPUT for a bad spec, path, pattern or combination. `expectation` may be NULL. */
int trial_validate(const struct trial *trial, const struct expectation *expectation,
                   struct error *err);
/* Validates, runs and judges; returns the record (docs/record.md), `verdict` included. A trial that
 * cannot run here has a record too. NULL means bad input, an interrupt or a failed harness. */
json_t *trial_run(const struct trial *trial, const struct expectation *expectation,
                  struct error *err);
