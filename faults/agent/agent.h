/* All that the agent holds of a trial. */
#pragma once

#include "faults/agent/barrier.h"
#include "faults/agent/cut_off.h"
#include "faults/agent/disks.h"
#include "faults/agent/liveness.h"
#include "faults/agent/load.h"
#include "faults/agent/output.h"
#include "faults/agent/serving.h"
#include "faults/agent/stop.h"
#include "faults/history.h"
#include "observe/peak.h"

struct agent {
    struct plan plan;
    int lifeline, signals;
    int its_output; /* the subject's end, for as long as it may be started */

    struct process_table processes;
    struct ledger_tail ledger;
    struct injector injector;
    struct barrier barrier;
    struct output output;
    struct shm shm;
    struct cut_off cut_off;
    struct memory_sampler memory;
    struct peak_tracker peaks;
    struct series private_memory, shared_memory;
    struct liveness liveness;
    struct stop stop;
    struct disks disks;
    struct load load;
    struct serving serving;

    int64_t restarts, notice_ends_at; /* see runs.h */
    bool all_ended;
    enum ending end;
    int64_t command_ended_at,
        resumed_at;         /* NEVER until then; the latter is a batch after a fault */
    int64_t grace_began_at; /* the former, put off by time that does not count */
};
