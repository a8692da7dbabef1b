/* The words of a record. An outcome says what happened in a trial, and a verdict says how that
 * stands against what was expected. */
#pragma once

#include <stdbool.h>

/* The one table of outcomes, by rank: a trial's outcome is the first that applies. A row gives the
 * constant, the name, whether the subject failed, and the meaning. */
#define OUTCOME_TABLE(ROW)                                                                    \
    ROW(UNSUPPORTED, "unsupported", false, "the trial cannot run here, or on this subject")   \
    ROW(INCONCLUSIVE, "inconclusive", false, "the trial could not tell what happened")        \
    ROW(CORRUPT, "corrupt", true, "samples were lost, repeated, extra or wrong")              \
    ROW(HANG, "hang", true, "the subject stopped making progress")                            \
    ROW(CRASH, "crash", true, "a main process died of a signal that nobody planned")          \
    ROW(LEAK, "leak", true, "processes or shared memory were left behind")                    \
    ROW(KILLED, "killed", true, "a planned signal or the memory limit killed a main process") \
    ROW(ERROR, "error", true, "the subject exited with an error")                             \
    ROW(NOT_FIRED, "not-fired", false, "the subject finished, but a fault never fired")       \
    ROW(SKIPPED, "skipped", false, "the subject finished, and declared samples as skipped")   \
    ROW(OK, "ok", false, "the subject finished, and nothing was found wrong")

#define OUTCOME_CONSTANT(constant, ...) OUTCOME_##constant,
enum outcome {
    OUTCOME_TABLE(OUTCOME_CONSTANT)
};

#define OUTCOME_BIT(outcome) (1U << (outcome))

enum verdict {
    VERDICT_PASS,
    VERDICT_AVOIDED, /* a pass: the design rules the fault out, and it fires in a twin */
    VERDICT_FAIL,
    VERDICT_BLOCKED,      /* the subject died before any fault fired: neither pass nor fail */
    VERDICT_INCONCLUSIVE, /* the control failed, a fault never fired, or a check could not tell */
    VERDICT_SKIP,         /* it cannot run here, or on this subject */
};

enum {
    VERDICT_KINDS = VERDICT_SKIP + 1
};

/* Why a trial was skipped. */
enum skip_kind {
    SKIP_OBSTACLE,     /* something is missing, and the summary says what to do */
    SKIP_INAPPLICABLE, /* the subject has nothing that the scenario is about */
    SKIP_ADVICE,       /* it fails once varied, or lost samples to damage that it could not see */
};

enum fidelity {
    FIDELITY_REAL,      /* real limits, signals and damage */
    FIDELITY_INJECTED,  /* a forced result in a real program */
    FIDELITY_SIMULATED, /* a stand-in device */
};

/* What was compared with the control, from the weakest check to the strongest. */
enum checked {
    CHECKED_NOTHING,
    CHECKED_INSPECTED, /* only what --inspect looks for */
    CHECKED_UNIQUE,
    CHECKED_COUNTS,
    CHECKED_IDS,
    CHECKED_FIELDS, /* IDs, and those fields of the digests that the subject repeats */
    CHECKED_DIGESTS,
};

/* How the gate finds a trial against its baseline. The worst is last, and is shown last. */
enum change_kind {
    CHANGE_SAME,
    CHANGE_NEW,   /* not in the baseline, and it passes or is skipped */
    CHANGE_KNOWN, /* it does not pass, and the baseline says so */
    CHANGE_BETTER,
    CHANGE_VANISHED,
    CHANGE_WORSE,
    CHANGE_KINDS,
};

/* Indexed by their enums, NULL-terminated. */
extern const char *const outcome_names[], *const outcome_meanings[];
extern const char *const verdict_names[], *const fidelity_names[], *const checked_names[];
extern const char *const change_names[], *const skip_kind_names[];

bool outcome_is_failure(enum outcome outcome);
/* Whether the subject ran to its end, so that its rate and its counts are those of a whole run. */
bool outcome_is_finished(enum outcome outcome);
/* `pass` or `avoided`. */
bool verdict_passes(enum verdict verdict);
/* It ran and did not pass: `fail`, `blocked` or `inconclusive`. */
bool verdict_needs_attention(enum verdict verdict);
