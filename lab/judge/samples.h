/* The check of a trial's samples against its control's, and against each other. */
#pragma once

#include "base/strings.h"
#include "lab/judge/restart/restart.h"
#include "lab/judge/unique.h"
#include "reports/outcome.h"

struct check_request {
    const struct account *trial;
    const struct account *control;        /* NULL without --check */
    const struct account *second_control; /* NULL until the check has asked for it */
    const struct account *reseeded;       /* likewise: a control whose watch has other seeds */
    bool unique, is_other_program;
    int64_t samples;        /* --samples, or 0 */
    bool met_passing_fault; /* so a second try at a sample could succeed */
    const char *directory;  /* for sorting */
};

struct sample_check {
    const struct account *census;
    /* The trial differs from the control, and only a second one can tell a subject that is not
     * repeatable from one that went wrong. Nothing else is set then. */
    bool wants_second_control;
    bool wants_reseeded_control; /* likewise: see repeatability.h */
    enum checked checked;
    struct tally total;
    char *examples[DISCREPANCY_COUNT]; /* each names one sample, or is NULL */
    char *unrepeatable;                /* how two controls differ, or NULL */
    char *shifted;                     /* where the trial may differ by its draws alone, or NULL */
    struct uniqueness uniqueness;
    struct restart_check restart; /* of a job that was started again; it stands for `total` */
    bool digests_vary; /* from run to run, in samples of which --unique has only digests */
};

#define AUTO_SAMPLE_CHECK CLEANUP(sample_check_free)

int samples_check(const struct check_request *request, struct sample_check *check,
                  struct error *err);
void sample_check_free(struct sample_check *check);
