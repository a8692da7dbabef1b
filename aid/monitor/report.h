/* What the monitor says of a job: on one node, or on several that are merged. Its strings have
 * passed the redactor. */
#pragma once

#include "aid/monitor/stall.h"
#include "aid/triage/triage.h"

struct passage {
    char *heading, *text;
};

/* Starts as {0}. */
struct report {
    char *node;
    char *state;   /* running, stalled, finished, failed or interrupted */
    char *outcome; /* "python train.py exited with status 1 after 3.2 s" */
    char *setting; /* its frameworks and its platform, by which triage chooses remedies */
    bool is_final;
    int status; /* as waitpid gives it, or -1 */
    int64_t batches;
    double began_on, seconds, data_wait_share;
    struct finding finding;
    struct strings seen;
    struct rank_views ranks;
    struct passage *stacks;
    size_t stack_count;
    json_t *nodes; /* for the page: each node's loaders, processes and timelines */
};

#define AUTO_REPORT CLEANUP(report_free)

/* Chooses among the diagnoses. `rules` may be NULL while the history has no incident. */
struct finding report_judge(struct history *history, const struct stall *stall,
                            const struct triage_rules *rules);
/* Takes over `finding`. */
struct report report_make(const struct history *history, const struct stall *stall,
                          struct finding finding, const char *node, const char *command);
void report_add_stack(struct report *report, const char *heading, const char *text);
void report_free(struct report *report);
