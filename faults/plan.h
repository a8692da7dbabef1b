/* What the agent is told to do, and the files through which it and the host speak. */
#pragma once

#include "faults/limits.h"

/* In the directory that the agent is given. */
#define PLAN_FILE "plan"
#define HISTORY_FILE "history"
#define LEDGER_FILE "ledger"
#define OUTPUT_FILE "output"
#define IDLE_FILE "idle"
/* A FIFO that only the host holds open for writing: when the host goes, the agent ends it all. */
#define LIFELINE_FILE "lifeline"

/* Inside a sandbox: that directory, the agent, and the host's files where others cover them. */
#define SANDBOX_OWN_DIR "/.loaderlab"
#define SANDBOX_TRIAL_DIR SANDBOX_OWN_DIR "/trial"
#define SANDBOX_AGENT SANDBOX_OWN_DIR "/agent"
#define SANDBOX_HOST_DIR SANDBOX_OWN_DIR "/host"
/* With this argument the agent only empties that directory. */
#define AGENT_CLEAR_LITTER "--clear-litter"
#define SANDBOX_LITTER_DIR SANDBOX_OWN_DIR "/litter"

struct plan {
    struct strings command;
    struct strings env;        /* K=V */
    struct strings env_prefix; /* K=DIR: goes before the directories that K already lists */
    struct strings faults;     /* specs */
    struct strings own_data;   /* the trial's copy of the data, which faults may destroy */

    struct plan_numbers {
        struct limits limits;
        bool armed;    /* false for a control: calls are trapped, and nothing fires */
        bool isolated; /* it runs in a sandbox */
        bool measures_usage;
        bool reports_load; /* see agent/load.h */
        uint64_t host_shm; /* the device of the host's /dev/shm, which a sandbox may be given */
        int64_t seed;
        int64_t stop_after_batches, stop_after_time;
        int64_t stall, grace, timeout;
    } numbers;
};

#define AUTO_PLAN CLEANUP(plan_free)

void plan_free(struct plan *plan);
/* Only the agent of the same build reads a plan, so its format is private. */
int plan_write(const struct plan *plan, const char *path, struct error *err);
int plan_read(const char *path, struct plan *plan, struct error *err);
