/* The audit of a trial's samples: as deep a comparison with the control as the subject allows. */
#pragma once

#include "base/strings.h"
#include "lab/judge/compare.h"
#include "reports/outcome.h"

struct audit_request {
    const struct account *trial;
    const struct account *control;        /* NULL without --check */
    const struct account *second_control; /* NULL until the audit has asked for it */
    bool unique;

    const struct strings *deleted; /* IDs that may be missing, since their files are */
    int64_t injuries;              /* damaged files and fired faults */
    const char *directory;         /* for sorting */
};

struct audit {
    struct account census;
    /* The trial differs from the control, and only a second one can tell a subject that is not
     * repeatable from one that went wrong. Nothing else is set then. */
    bool wants_second_control;
    enum checked checked;
    struct tally total;
    char *examples[DISCREPANCY_COUNT]; /* each names one sample, or is NULL */
    struct strings remarks;
};

#define AUTO_AUDIT CLEANUP(audit_free)

int audit_samples(const struct audit_request *request, struct audit *audit, struct error *err);
void audit_free(struct audit *audit);
