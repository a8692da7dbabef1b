/* What the agent is told to do, and the files through which it and the host speak. */
#pragma once

#include "faults/limits.h"
#include "faults/warm_link.h"

#include <sys/resource.h>
#include <sys/types.h>

/* In the directory that the agent is given. */
#define PLAN_FILE "plan"
#define HISTORY_FILE "history"
#define LEDGER_FILE "ledger"
#define OUTPUT_FILE "output"
#define IDLE_FILE "idle"
#define ACCESS_FILE "accesses" /* see faults/accesses.h */
#define FETCH_FILE "fetches"   /* see faults/fetches.h */
#define STACKS_FILE "stacks"   /* where Python prints its stack when it gets STACKS_SIGNAL */
#define STACKS_VARIABLE "LOADERLAB_STACKS"
#define STACKS_SIGNAL 61 /* a real-time one; python/inject/sitecustomize.py has it too */
/* A FIFO that only the host holds open for writing: when the host goes, the agent ends it all. */
#define LIFELINE_FILE "lifeline"

/* Inside a sandbox: that directory, and the agent. */
#define SANDBOX_OWN_DIR "/.loaderlab"
#define SANDBOX_TRIAL_DIR SANDBOX_OWN_DIR "/trial"
#define SANDBOX_AGENT SANDBOX_OWN_DIR "/agent"
/* Until the agent has made the plan's mounts: the host's files, and those that it may write. */
#define SANDBOX_READ_ONLY_DIR SANDBOX_OWN_DIR "/read-only"
#define SANDBOX_WRITABLE_DIR SANDBOX_OWN_DIR "/writable"
/* With this argument the agent only empties that directory. */
#define AGENT_CLEAR_LITTER "--clear-litter"
#define SANDBOX_LITTER_DIR SANDBOX_OWN_DIR "/litter"

/* The words of each of a plan's mounts. With a store, which holds `upper` and `work`, it is an
 * overlay; with "" a bind mount. */
enum {
    PLAN_MOUNT_SOURCE,
    PLAN_MOUNT_TARGET,
    PLAN_MOUNT_STORE,
    PLAN_MOUNT_WORDS
};

/* What a shell hands down to its commands, beside variables. */
struct heritage {
    bool is_given; /* else the subject has the agent's */
    mode_t umask;
    struct rlimit limits[RLIM_NLIMITS];
};

/* A trial that is not settled at --stop-after goes on to at least so many times as far
 * (agent/stop.h). */
enum {
    RUN_ON_BATCHES = 4,
    RUN_ON_TIME = 2,
};

struct plan {
    struct strings command;
    struct strings env;        /* K=V, or K to remove it */
    struct strings env_prefix; /* K=DIR: goes before the directories that K already lists */
    struct strings faults;     /* specs */
    struct strings late;       /* for a warm start: the settings of its request */
    struct strings thumbnails; /* of which samples they are wanted: see faults/thumbnails.h */

    /* These are the sandbox's to fill. */
    struct strings own_data;  /* the trial's copy of the data, which faults may destroy */
    struct strings mounts;    /* those that the agent makes itself */
    struct strings writable;  /* without a sandbox, the only directories that may be written */
    struct strings kept;      /* those of --writable, where the subject finds them */
    struct strings directory; /* if it has an item, the command starts there */
    struct strings mirror;    /* if it has an item, paths below it stand for those below / */
    struct strings roots;     /* for prob=, with no slash at the end: see agent/trigger.h */

    struct plan_numbers {
        struct limits limits;
        struct heritage heritage;
        enum start start;
        bool armed;         /* false for a control: calls are trapped, and nothing fires */
        bool isolated;      /* it runs in a sandbox */
        bool owns_scratch;  /* no --docker-arg can have replaced /tmp or the working directory */
        bool mends_renames; /* some overlay cannot rename a directory by itself */
        bool timed;         /* its costs are measured closely, and it stops exactly where told */
        bool seeks_peaks;   /* memory and /dev/shm are looked at between ticks too */
        bool notes_opens, notes_looks; /* in ACCESS_FILE; the latter are stat and access */
        bool notes_reads;              /* in FETCH_FILE */
        bool notes_saves;              /* see agent/checkpoints.h */
        bool takes_census;             /* see agent/census.h */
        bool reports_load;             /* see agent/load.h */
        uint16_t serve_port;           /* see agent/serving.h; 0 without --serve */
        uint64_t host_shm; /* the device of the host's /dev/shm, which a sandbox may be given */
        int64_t seed;
        int64_t restarts; /* how often the command may be started again: see agent/runs.h */
        int64_t stop_after_batches, stop_after_time;
        bool runs_on;   /* past --stop-after, whatever it finds there */
        bool knows_ids; /* the control had `control_ids` at its stop: see agent/stop.h */
        uint64_t control_ids;
        int64_t stall, grace, timeout;
        int64_t
            patience; /* after so long without a ledger line, mere output is no progress; or 0 */
    } numbers;
};

#define AUTO_PLAN CLEANUP(plan_free)

void plan_free(struct plan *plan);
/* Only the agent of the same build reads a plan, so its format is private. */
int plan_write(const struct plan *plan, const char *path, struct error *err);
int plan_read(const char *path, struct plan *plan, struct error *err);
