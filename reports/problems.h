/* What the user should fix: one entry for each distinct problem, however many trials show it. */
#pragma once

#include "reports/board.h"

/* In the order in which they are listed. */
enum problem_rank {
    PROBLEM_UNPROVOKED, /* it needs no fault, damage or limit, so it happens in every real run */
    PROBLEM_WRONG_DATA,
    PROBLEM_OTHER_FAILURE,
    PROBLEM_GATE, /* no trial failed, but it is worse than in the baseline */
    PROBLEM_ADVICE,
};

struct problem {
    enum problem_rank rank;
    const struct record *example; /* the trial whose cause, changes and replay line are shown */
    size_t example_index;         /* among the board's records */
    char *headline;               /* "FAIL (hang): no batch came for 5 s" */
    struct strings scenarios;     /* "shm/it fills up [ours 1m, 64m]" */
    struct strings remedies;
    const char *remedy_command; /* of the last remedy; it may have several lines, or be "" */
};

/* It points into the board. */
struct problems {
    struct problem *items;
    size_t count;
};

#define AUTO_PROBLEMS CLEANUP(problems_free)

/* Failures that the baseline knows are left out. */
struct problems problems_find(const struct board *board);
void problems_free(struct problems *problems);
/* What to do about one trial: its findings that start with "to fix: ", and then the first remedy of
 * a confident diagnosis. */
struct strings problem_remedies(const struct record *record);
NEVER_NULL json_t *problems_json(const struct problems *problems);
