/* Asks every scenario for its trial, before any runs: only then are the suite's columns known. */
#pragma once

#include "lab/suite/bats.h"

/* One scenario, put to one subject. */
struct question {
    const struct scenario *scenario;
    const struct strings *variables; /* the subject's */
    struct scenario_answer *answer;
};

/* Questions about the same file and subject must be neighbours, in the file's order. */
int survey_ask(const struct question *questions, size_t count, int64_t jobs, struct error *err);
