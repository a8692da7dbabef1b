/* Asks bats what scenarios want. A scenario's `accept` sends the words of its trial over the
 * script's channel (scenarios/lib/scenario.bash); bats tells only of those that did not get there,
 * and of checks that came after. */
#pragma once

#include "lab/evidence/evidence.h"
#include "lab/suite/scenario.h"
#include "lab/suite/script.h"

/* Starts as {0}. */
struct scenario_answer {
    bool has_trial;
    struct strings adapter_options, options, command;
    struct strings environment; /* K=V: all that it has exported, if it waits for the record */
    char *data, *directory;     /* may be NULL */
    pid_t shell;                /* which then waits in `accept` */
    mode_t umask;
    bool timed, races;

    enum {
        BATS_FAILED, /* or never reached it */
        BATS_SKIPPED,
        BATS_PASSED,
    } result;
    char *reason; /* for a skip or a failure, in one line */
    char *notes;  /* all that bats said of it */
};

#define AUTO_SCENARIO_ANSWER CLEANUP(scenario_answer_free)
void scenario_answer_free(struct scenario_answer *answer);

/* Starts bats on scenarios of one file, which stand in the file's order. */
int bats_start(struct script *bats, const struct scenario *const *scenarios, size_t count,
               const struct strings *variables, struct error *err);
/* Fills in what has come of them so far; `result` and what follows only once bats has ended. */
void bats_read(const struct script *bats, const struct scenario *const *scenarios, size_t count,
               struct scenario_answer *const *answers);
/* What stands in for the trial of a scenario that gave none. It borrows from the answer. */
struct statement scenario_answer_statement(const struct scenario_answer *answer);
