/* Which trials a suite is made of: every scenario, for each subject and shm size. */
#pragma once

#include "lab/subjects/subject.h"
#include "lab/suite/scenario.h"

#include <stdint.h>

/* Beside the values of --shm: no limit, and the label of a scenario that sets its own. */
#define SHM_LABEL_AMPLE "ample"
#define SHM_LABEL_OWN "own"

struct suite_selection {
    struct strings scenarios; /* directories or files; none means the built-in ones */
    struct strings subjects;  /* as given to --subject */
    struct strings shm;
    const char *filter;         /* PCRE2, against FAMILY/TITLE; may be NULL */
    int64_t shard, shard_count; /* from 1 */
};

struct planned_trial {
    const struct scenario *scenario;
    const struct subject *subject;
    const char *shm;
    char *name;    /* one of the plan's all_names */
    size_t number; /* among the trials of all shards, from 1 */
};

/* Starts as {0}, and borrows from its selection. */
struct suite_plan {
    struct planned_trial *trials; /* this shard's */
    size_t count;
    struct strings all_names; /* of all shards' trials */
    int64_t shard_count;
    struct scenarios scenarios;
    struct subject *subjects;
    size_t subject_count;
    char *library; /* the built-in scenarios/lib */
};

#define AUTO_SUITE_SELECTION CLEANUP(suite_selection_free)
#define AUTO_SUITE_PLAN CLEANUP(suite_plan_free)

int suite_plan_make(struct suite_plan *plan, const struct suite_selection *selection,
                    struct error *err);
void suite_plan_free(struct suite_plan *plan);
void suite_selection_free(struct suite_selection *selection);
