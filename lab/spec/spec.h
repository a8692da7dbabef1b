/* A trial as a value: what to run, under which limits and faults, and what is expected of it.
 * Experiments make specs, the runner (lab/run) carries them out, and the judge (lab/judge) holds
 * the evidence against them. */
#pragma once

#include "faults/fault.h"
#include "faults/plan.h"
#include "faults/sandbox/settings.h"
#include "reports/outcome.h"

struct expectation {
    unsigned outcomes;       /* OUTCOME_BIT of each; 0 means ok */
    struct strings outputs;  /* PCRE2 patterns that the output must all match */
    const char *cause;       /* what triage must find in the output; may be NULL */
    const char *error_cause; /* an error counts only if triage finds this; may be NULL */
    bool ledger, digests;    /* if it finishes: it wrote a ledger; all its digests were compared */
    bool may_lack_ledger;    /* under limits alone, it passes without one, unchecked */
    bool cuda;               /* if it finishes, it has initialised CUDA */
    bool may_not_apply;      /* a fault that never fires is about something that it does not do */
    bool resume, order; /* after a restart: it reads what it saved; it keeps the control's order */
    int64_t wait;       /* some batch must take this long */
    /* A command in which the faults must fire for `not-fired` to pass as avoided; may be empty. */
    struct strings twin;
};

enum watch {
    WATCH_AUTO,
    WATCH_TORCH,
    WATCH_NONE,
};

/* Whether a record may hold a thumbnail of a wrong image: see lab/run/images.h. */
enum images {
    IMAGES_AUTO,
    IMAGES_ON,
    IMAGES_OFF,
};

/* What --inspect looks for: mistakes that a control would share (docs/scripts.md). */
enum inspection {
    INSPECT_SHUFFLE,
    INSPECT_DRAWS,
    INSPECT_COVERAGE,
    INSPECT_RESUME,
    INSPECT_RANKS,
    INSPECT_GROWTH,
    INSPECT_PILE_UP,
    INSPECTION_COUNT,
};

#define INSPECTION_BIT(inspection) (1U << (inspection))

/* Indexed by their enums, NULL-terminated. */
extern const char *const watch_names[], *const images_names[], *const inspection_names[];

struct spec {
    struct strings command;
    struct strings control_command; /* empty: the control runs `command` too */
    struct sandbox_settings sandbox;

    struct strings faults, damage; /* as the user wrote them */
    const char *data;
    int64_t seed;

    int64_t restarts; /* how often the command is started again when it has died */
    bool check, unique, trace_cuda;
    unsigned inspections; /* INSPECTION_BIT of each; see spec_inspections */
    int64_t samples;      /* of a whole epoch, over all ranks; 0 if it is not known */

    /* These reach into the subject's Python: python/inject. */
    enum watch watch;
    struct strings variations;
    bool simulate_pin, simulate_cuda;

    struct stop_after {
        int64_t batches, time; /* 0: never */
    } stop_after;
    int64_t stall, grace, timeout;
    struct expectation expect;

    const char *name; /* of the record; may be NULL */
    struct strings labels;
    enum images images;
    const char *controls; /* a directory in which controls are kept for reuse; may be NULL */
    bool quiet;           /* the subject's output is not passed on to stderr */

    /* No option sets the rest. */
    bool may_start_warm;       /* where that is sound: see lab/run/warm.h */
    bool is_cold_replay;       /* then only its controls do */
    bool reads_arguments_late; /* a script of ours: not before its start-up is over */
    bool measures_costs;   /* memory is sampled closely, and it never runs on past --stop-after */
    bool seeks_peaks;      /* only the former */
    bool is_first_run;     /* its files and processes are noted, and it is pinned as by --check */
    bool timed;            /* its speed matters, so no other trial runs beside it */
    const char *audit;     /* the check to judge, of those that the command makes: lab/audit */
    const char *directory; /* the working directory, if it is not ours */
    struct strings unset;  /* variables of ours that the subject does not get */
    struct heritage heritage;
    /* For a script of ours, which may find its framework or a GPU missing: how to install the
     * former. NULL for any other command. */
    const char *install_advice;
    struct strings words; /* what spec_apply was given, to which the strings above may point */
};

#define AUTO_SPEC CLEANUP(spec_free)

struct spec spec_defaults(void);
void spec_free(struct spec *spec);

/* ERROR_INPUT for a bad fault, path, pattern or combination. The command may still be empty. */
int spec_validate(const struct spec *spec, struct error *err);
/* The faults of a valid spec. */
struct faults spec_faults(const struct spec *spec);
/* What damage and faults get a copy of: --data, or for damage the directory of --serve. */
const char *spec_data(const struct spec *spec);
/* SPOILS_* of its faults and its damage together. */
unsigned spec_spoils(const struct spec *spec);
/* What it gets on this machine: CUDA_REAL, CUDA_STAND_IN, or CUDA_UNSET for nothing special. */
enum cuda_setting spec_cuda(const struct spec *spec);
/* Those of --inspect; with --samples alone, the one that it is for. */
unsigned spec_inspections(const struct spec *spec);
/* Whether its record may hold a thumbnail of the user's data. */
bool spec_shows_images(const struct spec *spec);
bool spec_traces_cuda(const struct spec *spec);
/* Whether --trace-cuda has to bring a driver that has no device. */
bool spec_uses_empty_driver(const struct spec *spec);
