/* What a bug report needs to know about the place where a loader fails. No
 * value of a variable, no user's name and no host's name is ever printed. */
#pragma once

#include "base/json.h"

/* A PyTorch DataLoader on each rank. */
struct doctor_workload {
    int64_t batch_bytes; /* 0: estimate nothing */
    int64_t workers, prefetch, ranks;
};

struct checkup {
    const char *root;      /* goes before the paths that are read; "" but in tests */
    const char *loaderlab; /* the command that runs trials; NULL in the first-aid kit */
    struct text lines;     /* "key: value (remark)", as triage reads them */
    json_t *facts;
    struct strings notes; /* all advice, which triage must not take for a symptom */
    bool too_small;
};

#define AUTO_CHECKUP CLEANUP(checkup_free)

struct checkup checkup_start(const char *root);
void checkup_free(struct checkup *checkup);
void checkup_examine_all(struct checkup *checkup, const struct doctor_workload *workload);

/* "docker", "slurm", "host" and so on. */
const char *doctor_platform(void);

/* The bytes of "64x3x224x224" elements of `element_bytes` each. */
int doctor_parse_shape(const char *shape, int64_t element_bytes, int64_t *bytes, struct error *err);
