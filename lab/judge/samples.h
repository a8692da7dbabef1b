/* The check of a trial's samples: as deep a comparison with the control as the subject allows. */
#pragma once

#include "base/strings.h"
#include "lab/judge/compare.h"
#include "reports/outcome.h"

struct check_request {
    const struct account *trial;
    const struct account *control;        /* NULL without --check */
    const struct account *second_control; /* NULL until the check has asked for it */
    bool unique;

    const struct strings *deleted; /* IDs that may be missing, since their files are */
    int64_t faults_met;            /* damaged files and fired faults */
    const char *directory;         /* for sorting */
};

struct sample_check {
    struct account census;
    /* The trial differs from the control, and only a second one can tell a subject that is not
     * repeatable from one that went wrong. Nothing else is set then. */
    bool wants_second_control;
    enum checked checked;
    struct tally total;
    char *examples[DISCREPANCY_COUNT]; /* each names one sample, or is NULL */
    struct strings remarks;
};

#define AUTO_SAMPLE_CHECK CLEANUP(sample_check_free)

int samples_check(const struct check_request *request, struct sample_check *check,
                  struct error *err);
void sample_check_free(struct sample_check *check);
