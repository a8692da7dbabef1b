/* The agent's one loop: serves the running subject until there is a reason to end the trial. */
#pragma once

#include "faults/agent/barrier.h"
#include "faults/agent/injector.h"
#include "faults/agent/ledger_tail.h"
#include "faults/agent/load.h"
#include "faults/agent/output.h"
#include "faults/history.h"
#include "observe/activity.h"
#include "observe/memory.h"

struct agent {
    struct plan plan;
    int lifeline, signals;

    struct process_table processes;
    struct ledger_tail ledger;
    struct injector injector;
    struct barrier barrier;
    struct output output;
    struct shm shm;
    struct memory_sampler memory;
    struct activity activity;
    struct load load;

    bool all_ended;
    enum ending end;
    int64_t progress_at, looked_at; /* the last sign of life, and the last look for one */
    int64_t command_ended_at,
        resumed_at; /* NEVER until then; the latter is a batch after a fault */
};

/* Sets `end`. */
void watch_subject(struct agent *agent);
