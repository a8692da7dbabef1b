/* What a sweep found, and its forms for people and for scripts. */
#pragma once

#include "lab/spec/spec.h"
#include "reports/record.h"

enum {
    POINTS_MAX = 64
};

enum failure_kind {
    FAILURE_CONFIRMED,
    FAILURE_UNCONFIRMED, /* it did not come again in a replay */
    FAILURE_UNAVOIDABLE, /* no program could have withstood it */
};

/* The trials that failed alike. */
struct failure_group {
    char *key;
    struct strings aliases; /* keys, from before shrinking, that were found to belong here */
    enum failure_kind kind;
    const char *excuse; /* why it is unavoidable, or NULL */
    int64_t count;
    struct record *record;
    size_t plan; /* the number of the plan that led to that record */
};

/* Starts as {0}. */
struct sweep_result {
    struct record *clean;      /* of the first run, which has no fault */
    int64_t calls[POINTS_MAX]; /* of that run, at each point */
    int64_t planned, trials, outcomes[OUTCOME_OK + 1];
    int64_t doubtful; /* trials that found nothing, and prove nothing either */
    char *doubt;      /* why, for one of them */
    double seconds;
    char *stopped; /* why it ended early, or NULL */
    struct failure_group *groups;
    size_t group_count;
};

#define AUTO_SWEEP_RESULT CLEANUP(sweep_result_free)

void sweep_result_free(struct sweep_result *result);
size_t sweep_result_count(const struct sweep_result *result, enum failure_kind kind);
void sweep_result_add_text(struct text *text, const struct sweep_result *result);
json_t *sweep_result_to_json(const struct sweep_result *result);
/* Names copies of the records that are worth keeping, and adds them. */
void sweep_result_add_records(const struct sweep_result *result, struct records *records);
