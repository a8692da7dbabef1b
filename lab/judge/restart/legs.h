/* What a job trained on, as legs: the samples of one loader, on one rank, in one run. Loaders that
 * a script builds anew, for each epoch or to resume, count as one. */
#pragma once

#include "lab/evidence/evidence.h"
#include "lab/evidence/passes.h"

/* A pass's `ahead`, where it is no count (python/loaderlab/_restarts.py). */
enum {
    BEHIND_WRAPPER = -1,
    BEHIND_THREAD = -2,
};

struct item {
    const struct pass_sample *sample;
    int run, epoch;
    int64_t batch; /* within its leg, from 0 */
};

struct items {
    struct item *items;
    size_t count;
};

struct leg {
    int loader, rank, run;
    struct items items;
    const struct pass **passes; /* by the epochs of its items */
    size_t pass_count;
};

struct job {
    const struct execution *execution;
    struct passes passes;
    struct strings loaders, ranks; /* their names; a trial's begin as its control's */
    struct leg *legs;
    size_t leg_count;
    int64_t passed_over; /* the samples of validations and peeks */
    bool knows_training; /* a watch has told on which passes it trains */
    bool renumbers;      /* some run reads another dataset, whose indices may mean other samples */
};

#define AUTO_JOB CLEANUP(job_free)

/* `control` is NULL for the control itself. */
struct job job_read(const struct execution *execution, const struct job *control,
                    unsigned ignored_fields);
void job_free(struct job *job);
/* An empty one if there is none. */
const struct leg *job_leg(const struct job *job, int loader, int rank, int run);
/* How many samples that loader has, over all ranks and runs. */
size_t job_size(const struct job *job, int loader);

int64_t leg_batches(const struct leg *leg);
/* How many of them had come by that line of the ledger. */
int64_t leg_batches_by(const struct leg *leg, int64_t line);
/* Whether that process consumed it. */
bool leg_is_of(const struct leg *leg, int64_t pid);
/* Where the items of an epoch begin; `count` if there is none from it on. */
size_t items_find_epoch(const struct items *items, int epoch);
void items_add(struct items *items, struct item item);
int64_t items_count_batches(const struct items *items, size_t first, size_t end);
int items_count_epochs(const struct items *items);
